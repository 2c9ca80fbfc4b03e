package checker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/scenarios/result"
)

// lifetimeSlack allows for the harness noting a process's start or exit a little off.
const lifetimeSlack = time.Second

// A journalPass reads the journal of one process.
type journalPass struct {
	*checker
	index     uint16
	process   *process
	last      journal.Entry
	openCalls map[int64]journal.Entry
}

func (c *checker) readJournal(ctx context.Context, index uint16, in io.Reader) error {
	pass := &journalPass{checker: c, index: index, process: &c.processes[index], openCalls: map[int64]journal.Entry{}}
	readErr := pass.read(ctx, journal.NewReader(in))
	// Check-ins that stopped for good are a gap too.
	pass.noteCheckinGap(pass.last.At)
	for _, call := range pass.openCalls {
		if err := pass.addCall(call, never, journal.Unknown); err != nil {
			return err
		}
	}
	return readErr
}

func (p *journalPass) read(ctx context.Context, reader *journal.Reader) error {
	for line := 1; ; line++ {
		if line%cancelCheckEvery == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		entry, err := reader.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return damage{err}
		}
		if flaw := p.flawIn(&entry); flaw != "" {
			return damage{fmt.Errorf("line %d %s", line, flaw)}
		}
		if err := p.add(&entry); err != nil {
			return err
		}
		p.last = entry
	}
	if p.process.Exit == journal.Graceful && p.process.instance != 0 && p.last.Kind != journal.Stopped {
		return damage{errors.New(`the node stopped gracefully, but the last line is not "stopped"`)}
	}
	return nil
}

func (p *journalPass) flawIn(entry *journal.Entry) string {
	switch {
	case entry.At < p.last.At:
		return "is earlier than the line before it"
	case entry.At < p.process.Started-lifetimeSlack || entry.At > p.process.Exited+lifetimeSlack:
		return "has a time outside the life of its process"
	case entry.Kind == journal.Start && p.process.instance == 0:
		return `starts a job before "ready"`
	case entry.Kind == journal.Call && p.isOpen(entry.ID):
		return "reuses the id of a call in flight"
	case entry.Kind == journal.Return && !p.isOpen(entry.ID):
		return "returns from no call"
	}
	return ""
}

func (p *journalPass) isOpen(call int64) bool {
	_, open := p.openCalls[call]
	return open
}

func (p *journalPass) add(entry *journal.Entry) error {
	switch entry.Kind {
	case journal.Ready:
		p.process.instance = p.instances.id(entry.Instance)
	case journal.Checkin:
		if entry.Outcome != journal.OK {
			p.meter.checkinFailures++
			break
		}
		p.noteCheckinGap(entry.At)
		p.process.checkins = append(p.process.checkins, entry.At)
	case journal.Acquire:
		p.process.claimed = p.process.claimed || entry.Outcome == journal.OK
		if entry.Fires > 0 || entry.Outcome != journal.OK {
			p.meter.acquired(entry.At, entry.Took)
		}
	case journal.Completed:
		p.process.noteCompleted(entry)
	case journal.Requeue:
		if entry.Fires > 0 {
			p.failovers.requeued(p.instances.id(entry.Instance), entry.At)
		}
	case journal.Claim:
		p.evidence.claims = true
		return p.addFire(claimEntry, entry)
	case journal.Misfire:
		return p.addFire(misfireEntry, entry)
	case journal.Start:
		return p.addFire(startEntry, entry)
	case journal.Body:
		return p.addFire(bodyEntry, entry)
	case journal.End:
		return p.addFire(endEntry, entry)
	case journal.Call:
		p.openCalls[entry.ID] = *entry
	case journal.Return:
		call := p.openCalls[entry.ID]
		delete(p.openCalls, entry.ID)
		return p.addCall(call, entry.At, entry.Outcome)
	case journal.Lapse:
		p.process.lapses = append(p.process.lapses, entry.At)
	case journal.Statements:
		p.meter.sent(entry.At, entry.Count)
	case journal.Clock, journal.Stopped:
	}
	return nil
}

func (p *journalPass) noteCheckinGap(until time.Duration) {
	if checkins := p.process.checkins; len(checkins) > 0 {
		p.meter.checkinGap = max(p.meter.checkinGap, until-checkins[len(checkins)-1])
	}
}

func (p *journalPass) addFire(kind eventKind, entry *journal.Entry) error {
	id, planned := p.find(entry.Subject)
	e := event{
		kind: kind, trigger: id, scheduled: clampMillis(entry.Scheduled), at: entry.At, process: p.index,
		status: uint8(entry.Outcome), detail: int64(p.instances.id(entry.Instance)),
	}
	switch kind {
	case misfireEntry:
		e.detail = clampMillis(entry.NowMS)
	case startEntry:
		p.meter.started(p.process.Node, e.at, p.clock.read(e.at)-readingOf(e.scheduled))
		if !planned {
			p.report(result.Phantom, e.at, "It started, but the workload has no such trigger.", about(entry.Subject, e))
		}
	}
	if !planned {
		return nil
	}
	return p.events.add(e)
}
