package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/qbench/qbench/scenarios"
)

func listCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the built-in scenarios", Example: "  qbench list", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			for _, builtin := range scenarios.Builtins() {
				note := ""
				if slices.Contains(scenarios.Defaults(), builtin.Name) {
					note = " (default)"
				}
				fmt.Fprintf(table, "%s\t%s%s\n", builtin.Name, builtin.Description, note)
			}
			return table.Flush()
		},
	}
}

func showCommand() *cobra.Command {
	var jsonSchema bool
	cmd := &cobra.Command{
		Use: "show NAME", Short: "Print a built-in scenario to copy and edit, or the JSON Schema of scenario files",
		Example:   "  qbench show node-kill > mine.yaml\n  qbench show --json-schema > scenario.schema.json",
		ValidArgs: scenarios.BuiltinNames(),
		Args: func(cmd *cobra.Command, args []string) error {
			switch {
			case !jsonSchema:
				return oneArgument(cmd, args)
			case len(args) > 0:
				return errors.New("--json-schema takes no name: it describes every scenario")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var text []byte
			if jsonSchema {
				text, err = scenarios.JSONSchema()
			} else {
				text, err = scenarios.Show(args[0])
			}
			if err == nil {
				_, err = cmd.OutOrStdout().Write(text)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&jsonSchema, "json-schema", false, "print the JSON Schema of scenario files, for an editor")
	return cmd
}

// completeScenarios offers files too. It lists them itself, because a shell does so only when no name matches.
func completeScenarios(cmd *cobra.Command, given []string, typed string) ([]string, cobra.ShellCompDirective) {
	names := scenarios.BuiltinNames()
	if cmd.Name() == "run" {
		names = append(names, scenarios.All)
	} else if len(given) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	if !strings.Contains(typed, "/") {
		files, _ := filepath.Glob("*.y*ml") // The pattern is a constant.
		names = append(names, files...)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, typed) }), cobra.ShellCompDirectiveDefault
}
