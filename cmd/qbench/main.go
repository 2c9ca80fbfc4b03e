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
	"time"

	"github.com/spf13/cobra"
)

// version is set by the linker for a release.
var version string

// echoTime is how long a further signal counts as the same one: timeout(1) and a closing terminal each send two.
const echoTime = time.Second

func main() {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // Under nohup it stays ignored.
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	// A second signal ends qbench at once; its nodes and servers go with it.
	context.AfterFunc(ctx, func() { time.AfterFunc(echoTime, stop) })
	os.Exit(execute(ctx))
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:     "qbench",
		Short:   "Benchmark and chaos-test a clustered, Quartz-compatible scheduler",
		Long:    "qbench puts a clustered scheduler under load and faults, checks that no fire is lost or doubled,\nand plots acquire latency.\n\n" + exitCodeHelp,
		Example: "  qbench run\n  qbench run node-kill --db postgres://app@localhost/staging",
		Version: buildVersion(), SilenceUsage: true, SilenceErrors: true,
	}
	root.AddCommand(runCommand(), listCommand(), showCommand(), checkCommand(), capacityCommand(), compareCommand(),
		doctorCommand(), snapshotCommand(), schemaCommand(), cronCommand(), cleanCommand(), nodeCommand())
	addHelp(root)
	return root
}

func execute(ctx context.Context) int {
	err := rootCommand().ExecuteContext(ctx)
	if err == nil {
		return exitPass
	}
	exit, ok := errors.AsType[exitError](err)
	switch {
	case ok:
	case ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx))):
		exit = exitError{exitInconclusive, errors.New("interrupted")}
	default:
		exit = exitError{exitBadInput, err}
	}
	if exit.cause != nil {
		complain(exit.cause)
	}
	return exit.code
}

func oneArgument(cmd *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("expected one argument, not %d: %s", len(args), cmd.UseLine())
	}
	return nil
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}
