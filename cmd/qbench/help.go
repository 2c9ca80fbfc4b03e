package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/qbench/qbench/internal/field"
)

// addHelp gives cobra's own commands examples, and makes them refuse a mistyped name.
func addHelp(root *cobra.Command) {
	root.SetFlagErrorFunc(explainFlag)
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Example = "  qbench help run"
			cmd.Args = func(_ *cobra.Command, path []string) error {
				_, _, err := root.Find(path)
				return err
			}
		case "completion":
			cmd.Example, cmd.Args, cmd.RunE = "  qbench completion bash > qbench.bash", cobra.ArbitraryArgs, needSubcommand
			for _, shell := range cmd.Commands() {
				shell.Example = fmt.Sprintf("  qbench completion %s > qbench.%[1]s", shell.Name())
			}
		}
	}
}

// needSubcommand is all that a command does whose work is in its subcommands.
func needSubcommand(cmd *cobra.Command, args []string) error {
	var names []string
	for _, sub := range cmd.Commands() {
		names = append(names, sub.Name())
	}
	if len(args) == 0 {
		return fmt.Errorf("%s needs %s", cmd.Name(), strings.Join(names, " or "))
	}
	return fmt.Errorf("unknown command %q for %q; %s", args[0], cmd.CommandPath(), field.Suggest(args[0], names))
}

func explainFlag(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
		// A long name after one dash is read as so many short ones.
		typed, _, _ := strings.Cut(cmp.Or(unknown.GetSpecifiedShortnames(), unknown.GetSpecifiedName()), "=")
		if meant := field.Closest(typed, names); meant != "" {
			return fmt.Errorf("%w; did you mean --%s?", err, meant)
		}
	}
	return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
}

// suggesting adds to the error about a word the choice that was probably meant. It returns nil for nil.
func suggesting(err error, word string, choices []string) error {
	if err == nil || field.Closest(word, choices) == "" {
		return err
	}
	return fmt.Errorf("%w; %s", err, field.Suggest(word, choices))
}

// offer has the shell complete a flag's value from the choices.
func offer(cmd *cobra.Command, flag string, choices ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}
