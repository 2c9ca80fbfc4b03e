package node

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/loadgen"
)

const callTimeout = 30 * time.Second

// CallCommand asks a node to make one of the plan's API calls.
func CallCommand(id int64, call loadgen.Call, plan *loadgen.Plan) Command {
	command := NewCommand(string(call.Op), "id", strconv.FormatInt(id, 10), "group", call.Group)
	if call.Op == loadgen.Pause || call.Op == loadgen.Resume {
		return command
	}
	t := plan.Trigger(call.Trigger)
	command.Args.Set("group", t.Group)
	command.Args.Set("trigger", t.Name)
	if call.Op == loadgen.Unschedule {
		return command
	}
	for name, value := range map[string]string{
		"job": t.Job, "siblings": strconv.Itoa(t.Siblings), "priority": strconv.Itoa(t.Priority), "misfire": t.Cursor.Misfire.String(),
		"at_ms": strconv.FormatInt(t.Cursor.Start.UnixMilli(), 10), "end_ms": strconv.FormatInt(t.Cursor.End.UnixMilli(), 10),
		"nonconcurrent": strconv.FormatBool(t.Nonconcurrent), "recover": strconv.FormatBool(t.Recover),
		"transactional": strconv.FormatBool(t.Transactional), "connection": strconv.FormatBool(t.Connection), "fail": strconv.FormatBool(t.Fails),
		"work_ms": formatMillis(t.Work), "data_bytes": strconv.Itoa(t.DataSize),
	} {
		command.Args.Set(name, value)
	}
	return command
}

func readTrigger(a *arguments) loadgen.Trigger {
	misfire, err := schedule.ParseMisfire(a.text("misfire"))
	a.err = errors.Join(a.err, err)
	return loadgen.Trigger{
		Name: a.text("trigger"), Group: a.text("group"), Job: a.text("job"), Siblings: a.int("siblings"), Priority: a.int("priority"),
		Cursor: schedule.Cursor{
			Schedule: schedule.Once(), Misfire: misfire,
			Start: time.UnixMilli(int64(a.number("at_ms"))), End: time.UnixMilli(int64(a.number("end_ms"))),
		},
		Nonconcurrent: a.flag("nonconcurrent"), Recover: a.flag("recover"), Transactional: a.flag("transactional"),
		Connection: a.flag("connection"), Fails: a.flag("fail"),
		Work: a.millis("work_ms"), DataSize: a.int("data_bytes"),
	}
}

var errAbsent = errors.New("no such trigger")

// call makes an API call on a goroutine of its own, so that a slow one does not thin the load.
func (n *node) call(a *arguments) {
	id, subject, group := int64(a.number("id")), a.text("trigger"), a.text("group")
	var do func(context.Context) error
	switch loadgen.Op(a.Verb) {
	case loadgen.Schedule:
		job, trigger := Definition(readTrigger(a))
		do = func(ctx context.Context) error {
			if job.Durable {
				return n.scheduler.Replace(ctx, job, trigger) // A sibling may have stored the job already.
			}
			return n.scheduler.Schedule(ctx, job, trigger)
		}
	case loadgen.Unschedule:
		do = func(ctx context.Context) error {
			removed, err := n.scheduler.Unschedule(ctx, engine.Key{Name: subject, Group: group})
			if err == nil && removed == 0 {
				return errAbsent
			}
			return err
		}
	case loadgen.Pause:
		subject, do = group, func(ctx context.Context) error { return n.scheduler.Pause(ctx, engine.InGroup(group)) }
	case loadgen.Resume:
		subject, do = group, func(ctx context.Context) error { return n.scheduler.Resume(ctx, engine.InGroup(group)) }
	default:
		a.err = errors.New("unknown command " + strconv.Quote(a.Verb))
	}
	if a.err != nil {
		return
	}
	n.record(journal.Entry{Kind: journal.Call, ID: id, Op: a.Verb, Subject: subject})
	n.calls.Go(func() {
		ctx, cancel := context.WithTimeout(context.Background(), callTimeout)
		defer cancel()
		err := do(ctx)
		outcome := outcomeOf(err)
		switch {
		case errors.Is(err, errAbsent):
			outcome = journal.Absent
		case errors.Is(err, engine.ErrOutcomeUnknown):
			outcome = journal.Unknown
		case err != nil:
			n.log.Warn("call failed", "op", a.Verb, "subject", subject, "error", err)
		}
		n.record(journal.Entry{Kind: journal.Return, ID: id, Outcome: outcome})
	})
}
