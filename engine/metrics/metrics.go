// Package metrics exports what a scheduler does as Prometheus metrics.
package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/qbench/qbench/engine"
)

// Register adds the metrics of one scheduler to registry, and returns the listener that feeds them.
// Put it in [engine.Config.Listeners]. For several schedulers in one process, give each its own labels
// with [prometheus.WrapRegistererWith].
func Register(registry prometheus.Registerer) (engine.Listener, error) {
	var (
		acquire  = prometheus.NewHistogram(seconds("acquire_seconds", "Duration of claims that fired something or failed."))
		lateness = prometheus.NewHistogram(seconds("lateness_seconds", "Start of a job minus its scheduled time."))
		duration = prometheus.NewHistogramVec(seconds("job_seconds", "Duration of jobs."), []string{"job_type", "outcome"})
		failures = prometheus.NewCounter(total("checkin_failures_total", "Check-ins that failed."))
		misfires = prometheus.NewCounter(total("misfires_total", "Triggers moved by their misfire rule."))
		requeued = prometheus.NewCounter(total("recoveries_total", "Fires that this node requeued as recoveries."))
		busy     = prometheus.NewGauge(prometheus.GaugeOpts(total("busy_workers", "Jobs running on this node.")))
	)
	for _, collector := range []prometheus.Collector{acquire, lateness, duration, failures, misfires, requeued, busy} {
		if err := registry.Register(collector); err != nil {
			return engine.Listener{}, err
		}
	}
	return engine.Listener{
		Acquired: func(took time.Duration, fires int, err error) {
			if fires > 0 || err != nil {
				acquire.Observe(took.Seconds())
			}
		},
		Started: func(_ *engine.Fire, late time.Duration) {
			busy.Inc()
			lateness.Observe(late.Seconds())
		},
		Ended: func(fire *engine.Fire, result engine.Result) {
			busy.Dec()
			duration.WithLabelValues(fire.Job.Type, result.Outcome.String()).Observe(result.Took.Seconds())
		},
		CheckedIn: func(err error) {
			if err != nil {
				failures.Inc()
			}
		},
		Misfired: func(engine.Misfire) { misfires.Inc() },
		Requeued: func(_ string, fires int) { requeued.Add(float64(fires)) },
	}, nil
}

const namespace = "qbench"

func seconds(name, help string) prometheus.HistogramOpts {
	return prometheus.HistogramOpts{Namespace: namespace, Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.0005, 2, 22)}
}

func total(name, help string) prometheus.CounterOpts {
	return prometheus.CounterOpts{Namespace: namespace, Name: name, Help: help}
}
