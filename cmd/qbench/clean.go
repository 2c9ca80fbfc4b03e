package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/qbench/qbench/internal/scratch"
	"github.com/qbench/qbench/schema"
)

func cleanCommand() *cobra.Command {
	var database string
	cmd := &cobra.Command{
		Use:     "clean --db URL",
		Short:   "Drop the tables that a killed run left",
		Long:    "Drop tables that qbench marked as its own, once their run's heartbeat has stood still for five seconds.",
		Example: "  qbench clean --db postgres://app@localhost/staging",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			url, err := requireURL(database)
			if err != nil {
				return err
			}
			if url.Dialect() == schema.SQLite { // Opening would create it.
				if _, err := os.Stat(url.Database()); err != nil {
					return err
				}
			}
			db, err := url.Open()
			if err != nil {
				return err
			}
			defer db.Close()
			dropped, alive, err := scratch.Clean(cmd.Context(), db, url.Dialect())
			for _, prefix := range dropped {
				fmt.Fprintf(cmd.OutOrStdout(), "dropped %s*\n", prefix)
			}
			for _, prefix := range alive {
				fmt.Fprintf(cmd.OutOrStdout(), "kept %s*: its run is still going\n", prefix)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", url, err)
			}
			if len(dropped)+len(alive) == 0 {
				fmt.Fprintln(cmd.OutOrStdout(), "nothing to clean")
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&database, "db", "", "`URL` of the database (default $QBENCH_DB)")
	return cmd
}
