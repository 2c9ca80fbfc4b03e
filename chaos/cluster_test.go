package chaos

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/schema"
)

// processes implements Nodes with processes that run runNode.
type processes struct {
	mu    sync.Mutex
	nodes []*process
}

type process struct {
	orders orders
	status Status
	os     *os.Process
	input  io.WriteCloser
	exited chan struct{}
}

func (p *processes) with(node int, act func(*process) error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return act(p.nodes[node-1])
}

func (p *processes) Count() int { return len(p.nodes) }

func (p *processes) Status(node int) Status {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.nodes[node-1].status
}

func (p *processes) Start(ctx context.Context, node int) error {
	before := p.Status(node)
	if before.Running {
		return nil
	}
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), nodeVariable+"=1", "GORACE=atexit_sleep_ms=0"), os.Stderr
	input, _ := cmd.StdinPipe()
	output, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	_ = p.with(node, func(n *process) error {
		n.os, n.input, n.exited, n.status.Running = cmd.Process, input, exited, true
		return json.NewEncoder(input).Encode(n.orders)
	})
	go func() {
		defer close(exited)
		for lines, s := json.NewDecoder(output), (Status{}); lines.Decode(&s) == nil; {
			_ = p.with(node, func(n *process) error {
				n.status = Status{
					Running: true, Frozen: n.status.Frozen, Instance: s.Instance, InFlight: s.InFlight, ClockOffset: s.ClockOffset,
					Starts: before.Starts + s.Starts, Lapses: before.Lapses + s.Lapses, ClaimTime: before.ClaimTime + s.ClaimTime,
					Claims: before.Claims + s.Claims, FailedClaims: before.FailedClaims + s.FailedClaims,
					Checkins: before.Checkins + s.Checkins, FailedCheckins: before.FailedCheckins + s.FailedCheckins,
				}
				return nil
			})
		}
		_ = cmd.Wait()
		_ = p.with(node, func(n *process) error { n.status.Running, n.status.Frozen = false, false; return nil })
	}()
	if !await(ctx, journal.Now()+20*time.Second, func() bool { return p.Status(node).Checkins > before.Checkins }) {
		return errors.New("no check-in")
	}
	return nil
}

func (p *processes) end(node int, how func(*process) error) error {
	var exited chan struct{}
	err := p.with(node, func(n *process) error { exited = n.exited; return how(n) })
	<-exited
	return err
}

func (p *processes) Kill(node int) error {
	return p.end(node, func(n *process) error { return n.os.Kill() })
}

func (p *processes) Stop(_ context.Context, node int) error {
	return p.end(node, func(n *process) error { return n.input.Close() })
}

func (p *processes) Freeze(node int) error {
	return p.with(node, func(n *process) error { n.status.Frozen = true; return n.os.Signal(syscall.SIGSTOP) })
}

func (p *processes) Thaw(node int) error {
	return p.with(node, func(n *process) error { n.status.Frozen = false; return n.os.Signal(syscall.SIGCONT) })
}

func (p *processes) tell(node int, change func(*orders)) error {
	return p.with(node, func(n *process) error {
		if change(&n.orders); !n.status.Running {
			return nil
		}
		return json.NewEncoder(n.input).Encode(n.orders)
	})
}

func (p *processes) SetClock(_ context.Context, node int, offset time.Duration, drift float64) error {
	return p.tell(node, func(o *orders) { o.Offset, o.Drift, o.Since = offset, drift, time.Now() })
}

func (p *processes) HoldConnections(node int, hold bool) error {
	return p.tell(node, func(o *orders) { o.Hold = hold })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newCluster starts nodes that share a steady load. They connect through the target's Network, if it can have one.
func newCluster(t *testing.T, url dburl.URL, nodes int) Target {
	t.Helper()
	db, err := url.Open()
	must(t, err)
	t.Cleanup(func() { db.Close() })
	cluster := &processes{}
	target := Target{Nodes: cluster, DB: db, Layout: schema.Layout{Dialect: url.Dialect(), Prefix: schema.DefaultPrefix}, Scheduler: "test", Lease: testLease}
	must(t, target.Layout.Apply(t.Context(), db, schema.Stock.Indexes()))

	tables, err := openStore(t.Context(), url)
	must(t, err)
	defer tables.Close()
	var jobs []engine.Job
	var triggers []engine.Trigger
	rate := 40 // Jobs are always in flight, and a busy machine still keeps up.
	if url.Dialect() == schema.SQLite {
		rate = 10 // It is Go code, and so crawls under the race detector.
	}
	for i := range rate {
		key := engine.Key{Name: fmt.Sprint("t", i)}
		jobs = append(jobs, engine.Job{Key: key, Type: testJobType})
		triggers = append(triggers, engine.Trigger{
			Key: key, Job: key, Schedule: schedule.Every(time.Second), Start: time.Now().Add(time.Duration(i*1000/rate) * ms),
		})
	}
	must(t, engine.NewClient(tables).ScheduleAll(t.Context(), jobs, triggers))

	if _, address := url.Address(); address != "" {
		target.Network, err = NewNetwork(address, nodes)
		must(t, err)
		t.Cleanup(target.Network.Close)
	}
	for node := 1; node <= nodes; node++ {
		via := url
		if target.Network != nil {
			via = url.Via(target.Network.Address(node))
		}
		cluster.nodes = append(cluster.nodes, &process{orders: orders{URL: via.Reveal()}})
	}
	for node := 1; node <= nodes; node++ {
		t.Cleanup(func() { _ = cluster.Kill(node) })
		must(t, cluster.Start(t.Context(), node))
	}
	return target
}

// awaitHealthy waits until every node runs, keeps its lease and starts jobs, with no backlog left.
func awaitHealthy(t *testing.T, target Target) {
	t.Helper()
	r := &run{Target: target}
	var before []Status
	for node := 1; node <= target.Nodes.Count(); node++ {
		before = append(before, target.Nodes.Status(node))
	}
	deadline := journal.Now() + 20*time.Second
	for i, was := range before {
		if !await(t.Context(), deadline, func() bool {
			s := target.Nodes.Status(i + 1)
			return s.Running && !s.Frozen && s.ClockOffset == 0 && s.Checkins > was.Checkins && s.Starts > was.Starts && s.InFlight < 25
		}) {
			t.Fatalf("node %d did not get well: %+v", i+1, target.Nodes.Status(i+1))
		}
	}
	if !awaitEvery(t.Context(), queryEvery, deadline, func() bool {
		now, _ := r.databaseNow(t.Context())
		due, err := single[int64](t.Context(), r.DB, r.sql("SELECT MIN(NEXT_FIRE_TIME) FROM {TRIGGERS} WHERE NEXT_FIRE_TIME > 0"))
		return err == nil && now-due < 200 && due-now < 200
	}) {
		t.Fatal("the triggers did not catch up")
	}
}
