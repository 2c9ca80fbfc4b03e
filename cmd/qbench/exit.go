package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/qbench/qbench/internal/progress"
	"github.com/qbench/qbench/reports"
	"github.com/qbench/qbench/scenarios/result"
	"github.com/qbench/qbench/scenarios/runner"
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

// conclude prints a summary, and returns what ends the command.
func conclude(cmd *cobra.Command, summary result.Summary, asJSON bool, failure error) error {
	if len(summary.Runs) == 0 {
		return failure
	}
	write := reports.WriteTable
	if asJSON {
		write = reports.WriteJSON
	}
	return exitFor(summary.Verdict, errors.Join(failure, write(cmd.OutOrStdout(), summary)))
}

// exitFor lets a failure outrank any verdict but a violation, unless it only cut the load short.
func exitFor(verdict result.Verdict, failure error) error {
	switch {
	case verdict == result.Violated:
		return exitError{exitViolation, failure}
	case errors.Is(failure, runner.ErrDatabaseGone):
		return exitError{exitInconclusive, failure}
	case failure != nil:
		return failure
	case verdict == result.Pass:
		return nil
	case verdict == result.ThresholdMissed:
		return exitError{code: exitThreshold}
	}
	return exitError{code: exitInconclusive}
}

var (
	passwordInURL    = regexp.MustCompile(`(:/+[^\s:/]*:)\S*@`)
	passwordInOption = regexp.MustCompile(`(?i)(password=)[^\s&"]*`)
)

// complain prints an error. One that quotes an argument may be quoting a URL that was typed in the wrong place.
func complain(err error) {
	text := passwordInURL.ReplaceAllString(err.Error(), "${1}xxxxx@")
	text = passwordInOption.ReplaceAllString(text, "${1}xxxxx")
	fmt.Fprintln(os.Stderr, "qbench:", progress.Printable(text))
}
