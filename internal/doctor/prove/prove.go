// Package prove measures what the indexes of the doctor's findings gain, in two ordinary runs on copies of the tables.
package prove

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/internal/scratch"
	"github.com/qbench/qbench/loadgen"
	"github.com/qbench/qbench/reports"
	"github.com/qbench/qbench/scenarios"
	"github.com/qbench/qbench/scenarios/result"
	"github.com/qbench/qbench/scenarios/runner"
	"github.com/qbench/qbench/schema"
)

// Size is the scale of a proof.
type Size struct {
	// Triggers wait in the tables, and are never due.
	Triggers int
	Duration time.Duration
}

// firesPerSecond is low enough for a node that scans the table at each acquire, so that no backlog hides in the figures.
const firesPerSecond = 8

// Side is the figures of one run.
type Side struct {
	Verdict    result.Verdict     `json:"verdict"`
	AcquireMS  result.Percentiles `json:"acquire_ms"`
	LatenessMS result.Percentiles `json:"lateness_ms"`
}

// Proof is the outcome of the two runs.
type Proof struct {
	Triggers int               `json:"triggers"`
	Indexes  []doctor.IndexFix `json:"indexes"`
	Before   Side              `json:"before"`
	After    Side              `json:"after"`
	// Gain tells that both runs measured, and that the slow acquires with the fix beat the usual ones without it.
	Gain   bool   `json:"gain"`
	Report string `json:"report"`
}

// Indexes returns those that the findings add to one set of tables: that of the worst finding which adds any.
func Indexes(findings []doctor.Finding) (indexes []doctor.IndexFix) {
	for _, f := range findings {
		if f.Index == nil || len(indexes) > 0 && f.Index.Prefix != indexes[0].Prefix {
			continue
		}
		if !slices.ContainsFunc(indexes, func(ix doctor.IndexFix) bool {
			return definition(ix) == definition(*f.Index) && ix.Table == f.Index.Table
		}) {
			indexes = append(indexes, *f.Index)
		}
	}
	return indexes
}

func definition(ix doctor.IndexFix) string {
	columns := slices.Clone(ix.Columns)
	for i, column := range columns {
		if slices.Contains(ix.Numeric, column) {
			columns[i] = "(" + column + "::numeric)"
		}
	}
	return "(" + strings.Join(columns, ", ") + ")"
}

// fixed is an engine under a second name, by which the report draws its run beside the first.
type fixed struct{ runner.Engine }

func (f fixed) Profile() scenarios.Engine {
	profile := f.Engine.Profile()
	profile.Name += "-fixed"
	return profile
}

// Run measures the engine without the indexes and then with them. It only reads the tables that they are for.
func Run(ctx context.Context, engine runner.Engine, indexes []doctor.IndexFix, size Size, options runner.Options) (*Proof, error) {
	before, after := scenario(engine, size), scenario(fixed{engine}, size)
	if err := before.Validate(); err != nil {
		return nil, err
	}
	var added []string
	for _, ix := range indexes {
		added = append(added, string(ix.Table)+" "+definition(ix))
	}
	after.Adaptation = "The copies also have the fix: an index on " + strings.Join(added, ", and one on ") + "."
	options.Engines = []runner.Engine{engine, fixed{engine}}
	options.Tables = &runner.Tables{
		Source: scratch.Like(indexes[0].Prefix), Origin: "the tables " + indexes[0].Prefix + "*",
		Alter: func(s *scenarios.Scenario, copies schema.Layout) (statements []string) {
			for i, ix := range indexes {
				if s == after {
					statements = append(statements, fmt.Sprintf("CREATE INDEX %sfix%d ON %s %s", copies.Prefix, i, copies.Name(ix.Table), definition(ix)))
				}
			}
			return statements
		},
	}
	summary, err := runner.Run(ctx, []*scenarios.Scenario{before, after}, options)
	if len(summary.Runs) < 2 {
		return nil, errors.Join(err, ctx.Err())
	}
	proof := conclude(summary.Runs[0], summary.Runs[1])
	proof.Triggers, proof.Indexes, proof.Report = size.Triggers, indexes, filepath.Join(options.Out, reports.HTMLFile)
	return proof, err
}

// scenario has one node, so that no wait for a peer's lock is counted as the query's time.
func scenario(engine runner.Engine, size Size) *scenarios.Scenario {
	profile := engine.Profile()
	profile.Cluster.Nodes = 1
	return &scenarios.Scenario{
		Name: "prove", Description: fmt.Sprintf("A light load among %d waiting triggers", size.Triggers), Engine: profile.Name,
		Duration: size.Duration, Drain: time.Minute, Seed: 1, Indexes: scenarios.Indexes{Profile: schema.Stock}, Cluster: profile.Cluster,
		Load: []loadgen.Workload{
			{Type: loadgen.Simple, Triggers: firesPerSecond, Every: time.Second},
			{Type: loadgen.Idle, Triggers: size.Triggers},
		},
	}
}

func conclude(before, after result.Run) *Proof {
	side := func(run result.Run) Side { return Side{run.Verdict, run.AcquireMS, run.LatenessMS} }
	p := &Proof{Before: side(before), After: side(after)}
	p.Gain = p.Conclusive() && p.After.AcquireMS.P95 < p.Before.AcquireMS.P50
	return p
}

// Conclusive tells that both runs measured. One that fell behind without the indexes did.
func (p *Proof) Conclusive() bool {
	return (p.Before.Verdict == result.Pass || p.Before.Verdict == result.ThresholdMissed) && p.After.Verdict == result.Pass &&
		p.Before.AcquireMS.Count > 0 && p.After.AcquireMS.Count > 0
}

// String gives the outcome for a terminal.
func (p *Proof) String() string {
	if !p.Conclusive() {
		return fmt.Sprintf("Nothing is proved: the runs ended as %s and %s. The reasons are in %s\n", p.Before.Verdict, p.After.Verdict, p.Report)
	}
	text := fmt.Sprintf("Real Quartz among %d triggers, in ms:\n%-12s%12s%12s%14s%14s\n", p.Triggers, "", "acquire p50", "acquire p99", "lateness p50", "lateness p99")
	for i, s := range []Side{p.Before, p.After} {
		text += fmt.Sprintf("%-12s%12.1f%12.1f%14.1f%14.1f\n", []string{"as it is", "with the fix"}[i], s.AcquireMS.P50, s.AcquireMS.P99, s.LatenessMS.P50, s.LatenessMS.P99)
	}
	outcome := "No clear gain at this size."
	if p.Gain {
		outcome = fmt.Sprintf("With the fix, the median acquire is %.1f times as fast.", p.Before.AcquireMS.P50/p.After.AcquireMS.P50)
	}
	return text + outcome + " Report: " + p.Report + "\n"
}
