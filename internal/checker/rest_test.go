package checker_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/qbench/qbench/loadgen"
)

func TestReplayedTriggerOutlivesItsFire(t *testing.T) {
	hourly := loadgen.Workload{Type: loadgen.Simple, Triggers: 1, Every: time.Hour, Replay: &loadgen.Replay{At: time.Second}}
	farOff := fmt.Sprint((time.Second + loadgen.Distant).Milliseconds())
	tell(t, nil, []story{
		{"it stays", hourly, "1000 a fire; row 0 WAITING " + farOff, "pass fired=1"},
		{"it is gone", hourly, "1000 a fire", "violation fired=1 lost=1"},
		{"it has moved", hourly, "1000 a fire; row 0 WAITING 5000", "violation fired=1 stuck=1"},
		{"its fire is owed", hourly, "row 0 WAITING 1000", "threshold pending=1"},
		{"its fire is lost", hourly, "row 0 WAITING " + farOff, "violation lost=1"},
		{"a misfire skips it", misfiring("skip", hourly), "3000 a misfire; row 0 WAITING " + farOff, "pass skipped=1"},
	})
}
