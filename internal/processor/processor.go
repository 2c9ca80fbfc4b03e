// Package processor measures how busy this machine's processors are, and how often a CPU quota holds qbench back.
package processor

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
)

// Reading holds counters. Those that the system does not have stay zero.
type Reading struct {
	busy, idle float64
	// quotas has an entry for each control group, by its folder.
	quotas map[string]quota
}

type quota struct{ periods, throttled float64 }

// Read reads the counters.
func Read() Reading {
	r := Reading{quotas: readQuotas(os.DirFS("/"))}
	if times, err := cpu.Times(false); err == nil && len(times) > 0 {
		t := times[0]
		r.busy, r.idle = t.User+t.Nice+t.System+t.Irq+t.Softirq+t.Steal, t.Idle+t.Iowait
	}
	return r
}

// Since returns the share of processor time in use, and the share of periods in which the tightest quota ran out.
func (r Reading) Since(before Reading) (busy, throttled float64) {
	for folder, q := range r.quotas {
		was := before.quotas[folder]
		throttled = max(throttled, share(q.throttled-was.throttled, q.periods-was.periods))
	}
	return share(r.busy-before.busy, r.busy-before.busy+r.idle-before.idle), throttled
}

// Own returns the processor time that this process has used, without its children.
func Own() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // Only a bad argument fails.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func share(part, whole float64) float64 {
	if whole <= 0 {
		return 0
	}
	return part / whole
}

// readQuotas reads this process's control group and those above it, in either version of the hierarchy.
func readQuotas(root fs.FS) map[string]quota {
	quotas := map[string]quota{}
	groups, _ := fs.ReadFile(root, "proc/self/cgroup") // Only Linux has it.
	for line := range strings.Lines(string(groups)) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(rest, ":")
		if controllers != "" && !slices.Contains(strings.Split(controllers, ","), "cpu") {
			continue
		}
		for group = path.Join("/", group); ; group = path.Dir(group) {
			folder := path.Join("sys/fs/cgroup", controllers, group)
			if stat, err := fs.ReadFile(root, path.Join(folder, "cpu.stat")); err == nil {
				quotas[folder] = quota{periods: counter(stat, "nr_periods"), throttled: counter(stat, "nr_throttled")}
			}
			if group == "/" {
				break
			}
		}
	}
	return quotas
}

func counter(stat []byte, name string) float64 {
	for line := range strings.Lines(string(stat)) {
		if text, found := strings.CutPrefix(line, name+" "); found {
			value, _ := strconv.ParseFloat(strings.TrimSpace(text), 64) // The kernel writes a number.
			return value
		}
	}
	return 0
}
