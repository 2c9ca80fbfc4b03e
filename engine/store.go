package engine

import (
	"context"
	"time"

	"github.com/qbench/qbench/engine/schedule"
)

// Store holds a cluster's state. Package store implements it; applications only pass it on.
type Store interface {
	Catalog
	// Member returns the store as one node uses it. It does not touch the database.
	Member(config MemberConfig) (Member, error)
}

// Tx is a transaction of the application's, wrapped by the Tx function of its database's package.
type Tx interface {
	// Database names the kind of database that the transaction is on.
	Database() string
}

// Catalog reads and edits the schedule. [Client] documents the calls, and fills in their defaults.
// Each call is atomic.
type Catalog interface {
	In(tx Tx) Catalog
	Put(ctx context.Context, batch Batch) error
	RemoveTriggers(ctx context.Context, keys []Key) (int, error)
	RemoveJobs(ctx context.Context, keys []Key) (int, error)
	Pause(ctx context.Context, triggers Selection) error
	Resume(ctx context.Context, triggers Selection) error
	ResetError(ctx context.Context, triggers Selection) error
	PausedGroups(ctx context.Context) (groups []string, all bool, err error)
	Job(ctx context.Context, key Key) (Job, error)
	Jobs(ctx context.Context, group string, page Page) ([]Job, error)
	Triggers(ctx context.Context, triggers Selection, page Page) ([]TriggerStatus, error)
	Running(ctx context.Context) ([]RunningFire, error)
	PutCalendar(ctx context.Context, name string, calendar schedule.Calendar) error
	Calendar(ctx context.Context, name string) (schedule.Calendar, error)
	CalendarNames(ctx context.Context) ([]string, error)
	RemoveCalendar(ctx context.Context, name string) error
}

// PutMode says what [Catalog.Put] does about keys that exist.
type PutMode int

// The modes, named after the calls of [Client] that use them.
const (
	Create PutMode = iota
	Replace
	Declare
	Reschedule
)

// Batch is jobs and triggers to store together.
type Batch struct {
	Mode     PutMode
	Jobs     []Job
	Triggers []Trigger
}

// MemberConfig is what a store must know of a node.
type MemberConfig struct {
	Instance         string
	JobTypes         []string
	CheckInInterval  time.Duration
	MisfireThreshold time.Duration
}

// Member is one node's use of a [Store]. It is safe for concurrent use.
type Member interface {
	Catalog

	// Join adds the node to the cluster; joining twice is harmless.
	Join(ctx context.Context) error
	// CheckIn renews the node's membership and lists all members. It is absent if it was evicted.
	CheckIn(ctx context.Context) ([]Peer, error)
	// Evict ends a peer's transactions, and its membership unless it has checked in since.
	Evict(ctx context.Context, peer Peer) (bool, error)
	Leave(ctx context.Context) error

	// Peek overlooks triggers that are due before floor.
	Peek(ctx context.Context, floor time.Time) (Outlook, error)
	// Claim fires due triggers. With [ErrOutcomeUnknown] it still returns the claim, to be confirmed.
	Claim(ctx context.Context, request ClaimRequest) (Claim, error)
	// Settle completes or requeues fires.
	// It ignores those that the node no longer owns, so it can be repeated.
	Settle(ctx context.Context, settlements []Settlement) (Settled, error)
	// SettleWith commits body's writes together with the settlement that it returns,
	// or nothing and false if the node no longer owns the fire. It may call body again.
	SettleWith(ctx context.Context, fire *Fire, body func(Tx) (Settlement, error)) (bool, error)
	// CheckData says whether job data could be stored.
	CheckData(data Data) error

	// Recover requeues some fires of instances that are not members, counted by instance.
	// It returns nil when none is left.
	Recover(ctx context.Context) (map[string]int, error)
	// Sweep frees or removes triggers that wait for a run that does not exist.
	Sweep(ctx context.Context) error

	Close()
}

// Peer is a member of the cluster.
type Peer struct {
	Instance string
	// CheckIn changes with each check-in. Its value means nothing, as clocks can be stepped.
	CheckIn  int64
	Interval time.Duration
}

// Outlook says when there will be something to claim. Its times are the database's, zero for none.
type Outlook struct {
	Now time.Time
	// Earliest is the lowest fire time of all, and Upcoming the lowest after Now.
	Earliest, Upcoming time.Time
}

// ClaimRequest asks for due triggers.
type ClaimRequest struct {
	// Limit is the most fires to return.
	Limit int
	// Overdue asks for triggers past the misfire threshold instead of those within it.
	Overdue bool
	// Floor leaves out triggers that are due before it.
	Floor time.Time
	// BeforeCommit sees the claim while its rows are locked. An error undoes it.
	BeforeCommit func(Claim) error
}

// Claim is the work of one claim transaction.
type Claim struct {
	Fires    []*Fire
	Misfires []Misfire
	// Progressed is set if any trigger was fired, moved or put aside.
	Progressed bool
	// More is set if further triggers may be due.
	More bool
	// Confirm finds out which of the fires the node owns, after a commit of unknown outcome.
	Confirm func(ctx context.Context) ([]*Fire, error)
}

// Settlement ends a node's ownership of a fire.
type Settlement struct {
	Fire *Fire
	// Requeue is set if the run did not reach its end.
	Requeue bool
	// SaveData is set if Fire.Job.Data is to be stored.
	SaveData bool
}

// Settled is the result of [Member.Settle].
type Settled struct {
	Requeued int
	// Deferred must be settled later: another transaction has their rows, and the rest did not wait for it.
	Deferred []Settlement
}
