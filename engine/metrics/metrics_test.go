package metrics_test

import (
	"errors"
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/engine/metrics"
)

func TestEventsReachTheirMetrics(t *testing.T) {
	registry := prometheus.NewPedanticRegistry()
	listener, err := metrics.Register(registry)
	if err != nil {
		t.Fatal(err)
	}
	fire := &engine.Fire{Job: engine.Job{Type: "mail"}}
	listener.Acquired(time.Second, 2, nil)
	listener.Acquired(time.Hour, 0, nil)
	listener.Started(fire, 2*time.Second)
	listener.Started(fire, 3*time.Second)
	listener.Ended(fire, engine.Result{Outcome: engine.Failed, Took: 7 * time.Second})
	listener.CheckedIn(nil)
	listener.CheckedIn(errors.New("down"))
	listener.Misfired(engine.Misfire{})
	listener.Requeued("go:a", 4)

	families, err := registry.Gather()
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]float64{}
	for _, family := range families {
		metric, name := family.GetMetric()[0], family.GetName()
		for _, label := range metric.GetLabel() {
			name += fmt.Sprintf(" %s=%s", label.GetName(), label.GetValue())
		}
		got[name] = metric.GetHistogram().GetSampleSum() + metric.GetCounter().GetValue() + metric.GetGauge().GetValue()
	}
	want := map[string]float64{
		"qbench_acquire_seconds": 1, "qbench_lateness_seconds": 5, "qbench_job_seconds job_type=mail outcome=failed": 7,
		"qbench_busy_workers": 1, "qbench_checkin_failures_total": 1, "qbench_misfires_total": 1, "qbench_recoveries_total": 4,
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if _, err := metrics.Register(registry); err == nil {
		t.Error("a second scheduler's metrics were merged with the first's")
	}
}
