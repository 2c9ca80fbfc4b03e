package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/qbench/qbench/reports"
	"github.com/qbench/qbench/scenarios/result"
)

const (
	exitPass = iota
	exitViolation
	exitBadInput
	exitThreshold
	exitInconclusive
)

const exitCodeHelp = "Exit codes: 0 pass, 1 invariant broken, 2 bad input or set-up, 3 threshold missed, 4 inconclusive."

// exitError chooses the exit code. Any other error is bad input or set-up.
type exitError struct {
	code int
	// cause is nil when the output has said all there is to say.
	cause error
}

func (e exitError) Error() string { return fmt.Sprint("exit code ", e.code) }

// conclude prints a summary, and returns what ends the command. A failure outranks any verdict but a violation.
func conclude(cmd *cobra.Command, summary result.Summary, asJSON bool, failure error) error {
	if len(summary.Runs) == 0 {
		return failure
	}
	write := reports.WriteTable
	if asJSON {
		write = reports.WriteJSON
	}
	failure = errors.Join(failure, write(cmd.OutOrStdout(), summary))
	switch {
	case summary.Verdict == result.Violated:
		return exitError{exitViolation, failure}
	case failure != nil:
		return failure
	case summary.Verdict == result.Pass:
		return nil
	case summary.Verdict == result.ThresholdMissed:
		return exitError{code: exitThreshold}
	}
	return exitError{code: exitInconclusive}
}
