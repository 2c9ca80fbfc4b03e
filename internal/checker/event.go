package checker

import (
	"cmp"
	"encoding/binary"
	"math"
	"strings"
	"time"

	"github.com/qbench/qbench/internal/journal"
)

// never is the moment of something that did not happen. It is later than every other.
const never = time.Duration(math.MaxInt64)

// wholeTrigger is the scheduled time of an event that belongs to no single occurrence. It sorts first.
const wholeTrigger = -1

type eventKind uint8

// Events of one moment sort in this order.
const (
	scheduleCall   eventKind = iota // detail is the moment of its return, or never
	unscheduleCall                  // likewise
	misfireEntry                    // detail is the database time at which the rule was applied
	claimEntry                      // detail is the failed instance, for a recovery
	startEntry                      // likewise
	bodyEntry                       // likewise
	endEntry                        // likewise
	triggerRow                      // detail is its next fire time; status is its state
	recoveryRow                     // status is its state
	firedRow                        // detail is its owner
	ledgerRow
)

// An event is a journal entry or a table row about one trigger, small enough to sort by the million.
type event struct {
	scheduled int64         // epoch milliseconds
	at        time.Duration // never, for a row
	detail    int64
	trigger   int32
	process   uint16
	kind      eventKind
	status    uint8 // an outcome or a state
}

const eventSize = 32

func (e event) outcome() journal.Outcome { return journal.Outcome(e.status) }
func (e event) state() triggerState      { return triggerState(e.status) }
func (e event) instance() instanceID     { return instanceID(e.detail) }
func (e event) returned() time.Duration  { return time.Duration(e.detail) }

func (e event) appendTo(b []byte) []byte {
	b = binary.LittleEndian.AppendUint64(b, uint64(e.scheduled))
	b = binary.LittleEndian.AppendUint64(b, uint64(e.at))
	b = binary.LittleEndian.AppendUint64(b, uint64(e.detail))
	b = binary.LittleEndian.AppendUint32(b, uint32(e.trigger))
	b = binary.LittleEndian.AppendUint16(b, e.process)
	return append(b, byte(e.kind), e.status)
}

func decodeEvent(b []byte) event {
	return event{
		scheduled: int64(binary.LittleEndian.Uint64(b)),
		at:        time.Duration(binary.LittleEndian.Uint64(b[8:])),
		detail:    int64(binary.LittleEndian.Uint64(b[16:])),
		trigger:   int32(binary.LittleEndian.Uint32(b[24:])),
		process:   binary.LittleEndian.Uint16(b[28:]),
		kind:      eventKind(b[30]),
		status:    b[31],
	}
}

func compareEvents(a, b event) int {
	switch {
	case a.trigger != b.trigger:
		return cmp.Compare(a.trigger, b.trigger)
	case a.scheduled != b.scheduled:
		return cmp.Compare(a.scheduled, b.scheduled)
	case a.at != b.at:
		return cmp.Compare(a.at, b.at)
	}
	return cmp.Compare(a.kind, b.kind)
}

// cutWhile splits events after the leading ones that match.
func cutWhile(events []event, match func(event) bool) (leading, rest []event) {
	n := 0
	for n < len(events) && match(events[n]) {
		n++
	}
	return events[:n], events[n:]
}

// An instanceID stands for an instance's name. Zero is no instance.
type instanceID int32

type instanceNames struct {
	ids   map[string]instanceID
	names []string
}

func (n *instanceNames) id(name string) instanceID {
	if name == "" {
		return 0
	}
	id, known := n.ids[name]
	if !known {
		if n.ids == nil {
			n.ids = map[string]instanceID{}
		}
		name = strings.Clone(name)
		n.names = append(n.names, name)
		id = instanceID(len(n.names))
		n.ids[name] = id
	}
	return id
}

func (n *instanceNames) name(id instanceID) string {
	if id == 0 {
		return ""
	}
	return n.names[id-1]
}
