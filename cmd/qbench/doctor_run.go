package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/internal/doctor/config"
	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/internal/quartz"
	"github.com/qbench/qbench/internal/quartzconfig"
	"github.com/qbench/qbench/reports"
	"github.com/qbench/qbench/scenarios"
	"github.com/qbench/qbench/scenarios/runner"
)

// examinedQuartz is Quartz with the user's files, whose findings go into each run's record.
type examinedQuartz struct {
	runner.Engine
	files *quartzconfig.Config
}

// newQuartz shows the findings on the files at once, since an error among them may keep the run from starting.
func newQuartz(install *quartz.Install, names []string, reading quartzconfig.Options) (runner.Engine, error) {
	if len(names) == 0 {
		return quartz.New(install, nil)
	}
	files, err := quartzconfig.Load(names, reading)
	if err != nil {
		return nil, err
	}
	report, err := config.Examine(files, config.Options{})
	if err != nil {
		return nil, err
	}
	if report.Fails(doctor.Warning) {
		report.Notes = nil // The run's report has them.
		if err := reports.WriteFindings(os.Stderr, doctor.Combine(nil, report)); err != nil {
			return nil, err
		}
	}
	engine, err := quartz.New(install, files)
	return examinedQuartz{engine, files}, err
}

// Describe judges the files for the scenario's number of nodes.
func (e examinedQuartz) Describe(s *scenarios.Scenario, record *journal.Record) error {
	report, err := config.Examine(e.files, config.Options{Nodes: s.Cluster.Nodes})
	if err != nil {
		return err
	}
	for _, f := range doctor.Combine(nil, report).Findings {
		record.Notes = append(record.Notes, fmt.Sprintf("Configuration %s [%s] in %s: %s Fix: %s", f.Severity, f.Rule, f.Subject, f.Message, f.Fix))
	}
	var unchecked []string
	for _, u := range report.Unchecked {
		unchecked = append(unchecked, u.Subject+" ["+u.Rule+"]")
	}
	if len(unchecked) > 0 {
		record.Notes = append(record.Notes, "The configuration rules could not check "+strings.Join(unchecked, ", ")+"; qbench doctor says why.")
	}
	return e.Engine.Describe(s, record)
}
