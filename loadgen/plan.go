package loadgen

import (
	"sort"
	"strconv"
	"time"

	"github.com/qbench/qbench/engine/schedule"
	"github.com/qbench/qbench/internal/field"
)

// Trigger is one trigger of a plan, with what its job does.
type Trigger struct {
	// Name is unique in the plan. Group holds the workload's triggers and jobs.
	Name, Group, Job string
	// The job's triggers have the ids from FirstSibling up to FirstSibling+Siblings-1.
	FirstSibling, Siblings int
	// Cursor has begun. Unless the trigger is idle, it has no fire at or after the end of the load that is Due.
	Cursor schedule.Cursor
	// Idle is set for a trigger with no fire within the load. It is due long after, and must stay untouched.
	Idle bool
	// Filler is set for a trigger of an idle workload, or an idle one of a replay, which is the same whatever the plan's start.
	Filler bool
	// Live is set for a trigger that is not loaded beforehand: it exists only if a schedule call stores it.
	Live     bool
	Priority int

	Nonconcurrent, Recover, Transactional, Connection, Fails bool
	Work                                                     time.Duration
	DataSize                                                 int

	// rests is set if a fire long after the run follows its last of the load.
	rests bool
}

// Plan is a load laid out in time. It computes triggers on demand, and is safe for concurrent use.
type Plan struct {
	groups []group
	size   int
}

// NewPlan lays out a load that begins at start, which it rounds down to a millisecond. A replay needs one from Align.
func NewPlan(load []Workload, seed uint64, start time.Time, duration time.Duration) (*Plan, error) {
	if err := Validate(load, duration); err != nil {
		return nil, err
	}
	plan := &Plan{groups: make([]group, len(load))}
	for i, w := range load {
		g := &plan.groups[i]
		*g = group{
			Workload: w, name: "load-" + strconv.Itoa(i), first: plan.size, size: w.count(duration),
			seed: seed, start: start.Truncate(time.Millisecond), duration: duration,
		}
		if err := g.prepare(); err != nil {
			return nil, field.Under(field.Item("load", i), err)
		}
		plan.size += g.size
	}
	return plan, nil
}

// Len returns the number of triggers. Their ids run from 0.
func (p *Plan) Len() int { return p.size }

// Trigger computes the trigger with the given id.
func (p *Plan) Trigger(id int) Trigger {
	g := p.groupOf(id)
	job := (id - g.first) / g.siblings()
	first := g.first + job*g.siblings()
	cursor, idle := g.cursor(job)
	return Trigger{
		Name:          string(g.Type) + "-" + strconv.Itoa(id),
		Group:         g.name,
		Job:           "job-" + strconv.Itoa(first),
		FirstSibling:  first,
		Siblings:      min(g.siblings(), g.first+g.size-first),
		Cursor:        cursor,
		Idle:          idle,
		Filler:        g.Type == Idle || idle && g.Replay != nil,
		Live:          g.Type == Once,
		Priority:      g.priority(),
		Nonconcurrent: g.Nonconcurrent,
		Recover:       g.Recovers(),
		Transactional: g.Transactional,
		Connection:    g.Connection,
		Fails:         draw(g.seed, whetherFails, first) < g.Fail,
		Work:          g.WorkDistribution.quantile(g.Work, draw(g.seed, howLong, first)),
		DataSize:      g.Data,
		rests:         !idle && cursor.End.IsZero(),
	}
}

// Find returns the id of the trigger with exactly this name. It does not allocate.
func (p *Plan) Find(name []byte) (id int, ok bool) {
	dash := len(name) - 1
	for place := 1; dash >= 0 && name[dash] != '-'; dash, place = dash-1, place*10 {
		digit := int(name[dash] - '0')
		if digit > 9 || place > p.size {
			return 0, false
		}
		id += digit * place
	}
	digits := name[dash+1:]
	if dash < 0 || len(digits) == 0 || len(digits) > 1 && digits[0] == '0' || id >= p.size ||
		string(name[:dash]) != string(p.groupOf(id).Type) {
		return 0, false
	}
	return id, true
}

func (p *Plan) groupOf(id int) *group {
	return &p.groups[sort.Search(len(p.groups), func(i int) bool { return id < p.groups[i].first+p.groups[i].size })]
}
