// Command qbench puts a clustered scheduler under load and faults, and checks that no fire is lost or doubled.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/qbench/qbench/internal/progress"
)

// version is set by the linker for a release.
var version string

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends qbench at once; its nodes and servers go with it.
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx))
}

func execute(ctx context.Context) int {
	root := &cobra.Command{
		Use:     "qbench",
		Short:   "Benchmark and chaos-test a clustered, Quartz-compatible scheduler",
		Long:    "qbench puts a clustered scheduler under load and faults, checks that no fire is lost or doubled,\nand plots acquire latency.\n\n" + exitCodeHelp,
		Example: "  qbench run\n  qbench run node-kill --db postgres://app@localhost/staging",
		Version: buildVersion(), SilenceUsage: true, SilenceErrors: true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(runCommand(), listCommand(), showCommand(), checkCommand(), schemaCommand(), cronCommand(), cleanCommand(), nodeCommand())

	err := root.ExecuteContext(ctx)
	if err == nil {
		return exitPass
	}
	exit, ok := errors.AsType[exitError](err)
	if !ok {
		exit = exitError{exitBadInput, err}
	}
	if exit.cause != nil {
		fmt.Fprintln(os.Stderr, "qbench:", progress.Printable(exit.cause.Error()))
	}
	return exit.code
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
