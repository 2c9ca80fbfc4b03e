package reports

import (
	"slices"
	"testing"
	"time"

	"github.com/qbench/qbench/scenarios/result"
)

func BenchmarkWrite(b *testing.B) {
	short := func() result.Run { return madeUpRun("db-latency", 20*time.Second, 200, fault("latency 20ms", 5, 10)) }
	for _, c := range []struct {
		name   string
		run    func() result.Run
		copies int
	}{
		{"one-run", short, 1},
		{"five-runs", short, 5},
		{"forty-faults", func() result.Run { return soakRun(40) }, 1},
		{"one-hour", func() result.Run { return madeUpRun("long", time.Hour, 600, fault("latency 20ms", 900, 1800)) }, 1},
	} {
		b.Run(c.name, func(b *testing.B) {
			runs := slices.Repeat([]result.Run{c.run()}, c.copies)
			for b.Loop() {
				render(b, runs...)
			}
		})
	}
}
