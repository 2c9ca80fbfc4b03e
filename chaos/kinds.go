package chaos

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/schema"
)

// Kind is a fault's name in a scenario.
type Kind string

// fault defines one kind.
type fault struct {
	kind Kind
	// keys are those that it takes besides "at" and "fault".
	keys        []string
	needs       need
	oneNode     bool
	fewestNodes int
	impact      journal.Impact
	validate    func(Spec) error
	// amount goes into the label.
	amount func(Spec) string
	// inject applies the fault, records what shows its effect, and undoes it, also after an error or the end of ctx.
	inject func(ctx context.Context, in *injection) error
}

var faults = []*fault{
	&kill, &freeze, &stop, &rollingRestart, &join, &killRecoverer, &skew, &starvePool,
	&latency, &bandwidth, &reset, &partition, &lostCommit,
	&dbCrash, &dbClock, &readOnly, &terminate,
	&dropIndex, &holdLock, &holdTriggers, &oldSnapshot, &bloatFired, &plant,
}

// Kinds lists the faults.
func Kinds() []Kind {
	kinds := make([]Kind, len(faults))
	for i, f := range faults {
		kinds[i] = f.kind
	}
	return kinds
}

func (k Kind) lookup() *fault {
	for _, f := range faults {
		if f.kind == k {
			return f
		}
	}
	return nil
}

// need is a set of things that a fault requires of its surroundings.
type need uint

const (
	needServer need = 1 << iota
	needThrowaway
	needProxy
	needPlainText
	needCrash
	needClock
	needReadOnly
)

// Capabilities says what the database under test allows.
type Capabilities struct {
	Dialect schema.Dialect
	// MariaDB tells it from MySQL, whose dialect it shares.
	MariaDB bool
	// Throwaway is set if qbench started the server, and so may disturb all of it.
	Throwaway bool
	// CanCrash and CanStepClock say which methods of Server work.
	CanCrash, CanStepClock bool
	// TCP is set if nodes reach the server at a TCP address, and Encrypted if they use TLS there.
	TCP, Encrypted bool
}

// Unsupported returns why a fault cannot be applied here, or nil if it can.
func Unsupported(spec Spec, env Capabilities) error {
	f := spec.Fault.lookup()
	if f == nil {
		return errors.New("unknown fault " + string(spec.Fault))
	}
	for _, rule := range []struct {
		need need
		met  bool
		why  string
	}{
		// Each of the other needs implies a server.
		{^need(0), env.Dialect != schema.SQLite, "needs a database server, and SQLite is embedded"},
		{needThrowaway, env.Throwaway, "disturbs the whole server, so it runs only on a throwaway one"},
		{needProxy, env.TCP, "needs a server at a TCP address, to put a proxy before it"},
		{needPlainText, !env.Encrypted, "reads the connection, so it needs one without TLS"},
		{needCrash, env.CanCrash, "needs a server that qbench can crash and restart"},
		{needClock, env.CanStepClock, "needs a server started from installed programs, with libfaketime"},
		{needReadOnly, !env.MariaDB, "needs a server that can refuse its administrator's writes, which MariaDB cannot"},
	} {
		if f.needs&rule.need != 0 && !rule.met {
			return fmt.Errorf("the %s fault %s", spec.Fault, rule.why)
		}
	}
	return nil
}

// NeedsProxy reports whether nodes must connect through a Network.
func NeedsProxy(specs []Spec) bool { return anyNeeds(specs, needProxy) }

// NeedsSteppableClock reports whether the server must be started so that its clock can be stepped.
func NeedsSteppableClock(specs []Spec) bool { return anyNeeds(specs, needClock) }

func anyNeeds(specs []Spec, n need) bool {
	return slices.ContainsFunc(specs, func(s Spec) bool {
		f := s.Fault.lookup()
		return f != nil && f.needs&n != 0
	})
}
