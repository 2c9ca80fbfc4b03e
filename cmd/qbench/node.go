package main

import (
	"os"
	"os/signal"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/qbench/qbench/internal/node"
)

func nodeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "node", Short: "Be one node of a run; qbench run starts these", Hidden: true, Args: cobra.NoArgs,
		Example: `  qbench run steady --engine go,other --engine-command "other-build/qbench node"`,
		RunE: func(*cobra.Command, []string) error {
			signal.Reset() // Only its standard input stops a node gracefully.
			// A node has no application around it. Its heap is so small that it would be collected 40 times a second.
			debug.SetGCPercent(400)
			return node.Serve(os.Stdin, os.Stdout, os.Stderr, node.PlainStore)
		},
	}
}
