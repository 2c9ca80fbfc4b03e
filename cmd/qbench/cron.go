package main

import (
	"bufio"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/qbench/qbench/engine/schedule"
)

func cronCommand() *cobra.Command {
	var zone, after string
	var count int
	cmd := &cobra.Command{
		Use:     "cron EXPR",
		Short:   "Print the next fire times of a Quartz cron expression",
		Example: `  qbench cron "0 30 2 ? * MON-FRI" --tz Europe/Berlin -n 3`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 {
				return errors.New("put the expression in quotes, or the shell splits it and expands its * and ?")
			}
			return oneArgument(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if count < 1 {
				return errors.New("-n must be at least 1")
			}
			cron, err := schedule.ParseCron(args[0], zone)
			if err != nil {
				return err
			}
			location, err := schedule.LoadZone(zone)
			if err != nil {
				return err
			}
			at := time.Now()
			if after != "" {
				if at, err = time.Parse(time.RFC3339, strings.TrimSpace(after)); err != nil {
					return fmt.Errorf("--after needs an RFC 3339 time such as 2027-03-14T00:00:00Z, not %q", after)
				}
			}
			out := bufio.NewWriter(cmd.OutOrStdout())
			for range count {
				if at = cron.After(at); at.IsZero() || cmd.Context().Err() != nil {
					break
				}
				fmt.Fprintln(out, at.In(location).Format(time.RFC3339))
			}
			return errors.Join(out.Flush(), cmd.Context().Err())
		},
	}
	cmd.Flags().StringVar(&zone, "tz", "UTC", "time `ZONE`, as an IANA or Java id")
	cmd.Flags().StringVar(&after, "after", "", "print times after this RFC 3339 `TIME` (default now)")
	cmd.Flags().IntVarP(&count, "count", "n", 5, "how many times to print")
	return cmd
}
