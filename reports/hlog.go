package reports

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/qbench/qbench/scenarios/result"
)

func (m metric) logName() string { return m.stem + ".hlog" }

// intervalLog renders a run's timeline in HdrHistogram's log format.
func intervalLog(run result.Run, m metric) (asset, error) {
	if len(run.Timeline) == 0 {
		return asset{}, nil
	}
	var log bytes.Buffer
	header := hdrhistogram.NewHistogramLogWriter(&log)
	err := errors.Join(
		header.OutputLogFormatVersion(),
		header.OutputComment("["+m.title+" in microseconds; Interval_Max in milliseconds; seconds since the load began]"),
		header.OutputLegend(),
	)
	if err != nil {
		return asset{}, err
	}
	empty := result.NewHistogram()
	for _, interval := range run.Timeline {
		h := m.ofInterval(interval)
		if h == nil {
			h = empty
		}
		// The library's line writer takes values for nanoseconds, and wants the times stamped on the caller's histogram.
		encoded, err := h.EncodeV2()
		if err != nil {
			return asset{}, fmt.Errorf("encode %s histogram: %w", m.stem, err)
		}
		fmt.Fprintf(&log, "%.3f,%.3f,%.3f,%s\n",
			interval.From.Seconds(), (interval.To - interval.From).Seconds(), microsToMS(h.ValueAtPercentile(100)), encoded)
	}
	return asset{files: []file{{m.logName(), log.Bytes()}}}, nil
}

// eachLogged reads back what intervalLog wrote into a run's folder.
func eachLogged(dir string, m metric, visit func(from, to time.Duration, h *hdrhistogram.Histogram)) error {
	name := filepath.Join(dir, m.logName())
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	for reader, intervals := hdrhistogram.NewHistogramLogReader(file), 0; ; intervals++ {
		h, err := reader.NextIntervalHistogram()
		switch {
		case err != nil && !errors.Is(err, io.EOF):
			return fmt.Errorf("%s: %w", name, err)
		case h == nil && intervals == 0:
			return fmt.Errorf("%s holds no histogram", name)
		case h == nil:
			return nil
		}
		visit(time.Duration(h.StartTimeMs())*time.Millisecond, time.Duration(h.EndTimeMs())*time.Millisecond, h)
	}
}
