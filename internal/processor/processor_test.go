package processor

import (
	"fmt"
	"testing"
	"testing/fstest"
)

func TestThrottlingIsFoundAtAnyLevel(t *testing.T) {
	for groups, folder := range map[string]string{
		"0::/\n":            "sys/fs/cgroup",
		"0::/pod/process\n": "sys/fs/cgroup/pod",
		"5:cpuset:/\n4:cpu,cpuacct:/docker/abc\n": "sys/fs/cgroup/cpu,cpuacct",
	} {
		at := func(periods, throttled int) Reading {
			return Reading{busy: float64(periods), idle: 3 * float64(periods), quotas: readQuotas(fstest.MapFS{
				"proc/self/cgroup":   {Data: []byte(groups)},
				folder + "/cpu.stat": {Data: fmt.Appendf(nil, "usage_usec 7\nnr_periods %d\nnr_throttled %d\n", periods, throttled)},
			})}
		}
		if busy, throttled := at(140, 50).Since(at(100, 20)); busy != 0.25 || throttled != 0.75 {
			t.Errorf("%q: busy %v and throttled %v, want 0.25 and 0.75", groups, busy, throttled)
		}
	}
}
