package scenarios

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/qbench/qbench/chaos"
	"github.com/qbench/qbench/internal/field"
)

// RandomFaults asks for overlapping faults, drawn from the seed.
type RandomFaults struct {
	// Gap is the mean time from one try at starting a fault to the next; 1s if zero.
	Gap time.Duration `yaml:"gap,omitempty"`
	// Kinds limits the draw. If it is empty, all that can be drawn are.
	Kinds []chaos.Kind `yaml:"kinds,omitempty"`
}

// resource is a set of things that one fault needs in order to prove its effect, and that another can take away.
type resource uint

const (
	// itsNode is the fault's own node: running, responsive and connected.
	itsNode resource = 1 << iota
	// itsClaims is that node's fair share of the work.
	itsClaims
	// allClaims is claiming at all, which under row-lock stops wherever the lock's holder stalls.
	allClaims
	server
)

// recipe says how to draw one kind of fault.
type recipe struct {
	kind chaos.Kind
	// extra raises its chance of being drawn: that many more tickets than one.
	extra        int
	needs, takes resource
	// longest is its greatest length in leases, and settle how long it takes to wear off.
	longest float64
	settle  time.Duration
	fill    func(*chaos.Spec, *rand.Rand)
}

var recipes = []recipe{
	{kind: "kill", extra: 2, needs: itsNode, takes: itsNode, longest: 1.4, settle: 2 * time.Second},
	{kind: "stop", needs: itsNode | allClaims, takes: itsNode, longest: 0.6, settle: 2 * time.Second},
	{kind: "freeze", extra: 2, needs: itsNode, takes: itsNode | allClaims, longest: 1.6, settle: time.Second},
	{kind: "partition", extra: 2, needs: itsNode, takes: itsNode | allClaims, longest: 1.6, settle: 2 * time.Second},
	{kind: "reset", needs: itsNode, takes: itsNode, longest: 0.6, settle: 2 * time.Second},
	{kind: "lost-commit", extra: 3, needs: itsNode | itsClaims | allClaims, longest: 1.4, fill: func(s *chaos.Spec, r *rand.Rand) {
		s.Of = []chaos.Transaction{"claim", "completion", "any"}[r.IntN(3)]
	}},
	{kind: "latency", needs: itsNode | allClaims, takes: itsClaims, longest: 1.4, fill: func(s *chaos.Spec, r *rand.Rand) {
		s.Delay = time.Duration(5+r.IntN(46)) * time.Millisecond
		s.Jitter = (s.Delay / 2).Truncate(time.Millisecond)
	}},
	{kind: "skew", needs: itsNode, longest: 2, fill: func(s *chaos.Spec, r *rand.Rand) {
		s.By = []time.Duration{time.Second, 30 * time.Second, 8 * time.Minute}[r.IntN(3)] * time.Duration(1-2*r.IntN(2))
	}},
	{kind: "hold-lock", needs: allClaims, takes: allClaims, longest: 0.8},
	{kind: "hold-triggers", needs: allClaims, longest: 1},
	{kind: "old-snapshot", longest: 2},
	{kind: "terminate", takes: server, settle: time.Second},
	{kind: "db-crash", takes: server, settle: 7 * time.Second},
}

func drawableKinds() []chaos.Kind {
	var kinds []chaos.Kind
	for _, r := range recipes {
		kinds = append(kinds, r.kind)
	}
	return kinds
}

func (r *RandomFaults) validate(cluster Cluster) error {
	if r == nil {
		return nil
	}
	if cluster.Nodes < 2 {
		return field.Errorf("", "needs at least 2 nodes, as one is always left running")
	}
	for i, kind := range r.Kinds {
		if err := field.OneOf(field.Item("kinds", i), kind, drawableKinds()...); err != nil {
			return err
		}
	}
	return field.Between("gap", cmp.Or(r.Gap, time.Second), 200*time.Millisecond, maxDuration)
}

func (r *RandomFaults) tickets() []recipe {
	var tickets []recipe
	for _, known := range recipes {
		if len(r.Kinds) == 0 || slices.Contains(r.Kinds, known.kind) {
			tickets = append(tickets, slices.Repeat([]recipe{known}, 1+known.extra)...)
		}
	}
	return tickets
}

// drawn is a fault with the recipe that made it.
type drawn struct {
	chaos.Spec
	recipe
}

func (d drawn) over() time.Duration { return d.At + d.For + d.settle }

// hinders reports whether d takes away something that other needs.
func (d drawn) hinders(other drawn) bool {
	taken := d.takes & (other.needs | server)
	if d.Node != other.Node {
		taken &^= itsNode | itsClaims
	}
	return taken != 0
}

// drawFaults replaces RandomFaults by faults. Each has its first moments to itself as far as it needs them,
// so that it can prove its effect; after that anything may overlap it.
func (s *Scenario) drawFaults() error {
	const tick = 100 * time.Millisecond
	random := rand.New(rand.NewPCG(s.Seed, 0))
	tickets := s.RandomFaults.tickets()
	between := func(low, high time.Duration) time.Duration {
		return (low + time.Duration(random.Float64()*float64(max(high-low, 0)))).Round(tick)
	}
	gap := cmp.Or(s.RandomFaults.Gap, time.Second)
	proof := proofTime(s.Cluster.Lease)
	before := len(s.Faults)

	var active []drawn
	for at := between(time.Second, time.Second+gap); at+proof <= s.Duration; at += between(gap/2, gap*3/2) {
		active = slices.DeleteFunc(active, func(d drawn) bool { return d.over() <= at })
		next := drawn{recipe: tickets[random.IntN(len(tickets))]}
		longest := time.Duration(next.longest * float64(s.Cluster.Lease))
		next.Spec = chaos.Spec{At: at, Fault: next.kind, For: min(between(proof, longest), s.Duration-at)}
		if !slices.Contains(next.Keys(), "for") {
			next.For = 0
		}
		if next.needs&itsNode != 0 {
			next.Node = chaos.Node(1 + random.IntN(s.Cluster.Nodes))
		}
		if next.fill != nil {
			next.fill(&next.Spec, random)
		}
		if next.fits(active, proof, s.Cluster.Nodes) {
			active = append(active, next)
			s.Faults = append(s.Faults, next.Spec)
		}
	}
	s.RandomFaults = nil
	if len(s.Faults) == before {
		return field.Errorf("random_faults", "no fault fits into a duration of %v", s.Duration)
	}
	if err := chaos.Validate(s.Faults, s.Cluster.Nodes, s.Duration); err != nil {
		return field.Errorf("random_faults", "with what it draws, %v", err)
	}
	return nil
}

// proofTime is how long a fault needs to prove its effect: time to catch a job in flight, and for a check-in.
func proofTime(lease time.Duration) time.Duration {
	return max(lease*3/10, 1500*time.Millisecond).Round(100 * time.Millisecond)
}

func (d drawn) fits(active []drawn, proof time.Duration, nodes int) bool {
	for _, earlier := range active {
		repeats := earlier.Fault == d.Fault && earlier.Node == d.Node
		if repeats || earlier.hinders(d) || d.hinders(earlier) && d.At < earlier.At+proof {
			return false
		}
		if earlier.takes&itsNode != 0 {
			nodes--
		}
	}
	return d.takes&itsNode == 0 || nodes > 1
}
