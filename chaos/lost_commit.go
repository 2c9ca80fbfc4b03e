package chaos

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/internal/field"
	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/schema"
)

// Transaction says whose COMMIT replies are lost.
type Transaction string

// transactionMarks holds what each transaction is known by on the wire: a statement's comment, or its prepared name.
var transactionMarks = map[Transaction]string{
	"claim":      "qbench:insert-fired",
	"completion": "qbench:delete-fired",
	"any":        "",
}

var lostCommit = fault{
	kind: "lost-commit", keys: []string{"node", "for", "of", "every"}, needs: needProxy | needPlainText, impact: journal.CutsOff,
	validate: func(s Spec) error {
		return cmp.Or(field.OneOf("of", cmp.Or(s.Of, "claim"), "claim", "completion", "any"), field.Between("every", s.Every, 0, time.Hour))
	},
	inject: func(ctx context.Context, in *injection) error {
		loss := &commitLoss{
			mark:    []byte(transactionMarks[cmp.Or(in.Of, "claim")]),
			dialect: in.Layout.Dialect,
			every:   cmp.Or(in.Every, 500*time.Millisecond),
		}
		seen := in.disturb(disturbance{loses: loss}, func() {
			in.hold(ctx)
			await(ctx, min(in.end, in.until()+2*in.Lease), loss.struck.Load) // Another fault may have kept the node from committing.
		})
		in.conclude(seen.lost > 0, "the proxy dropped the server's confirmation of %s",
			english.Count(seen.lost, "COMMIT"))
		return nil
	},
}

// commitLoss says which replies a line loses.
type commitLoss struct {
	mark    []byte
	dialect schema.Dialect
	every   time.Duration
	struck  atomic.Bool
}

// commitWatch follows one connection's transaction for each loss on its line.
type commitWatch map[*commitLoss]progress

type progress struct{ marked, committing bool }

var transactionEnd = regexp.MustCompile(`(?:COMMIT|commit|ROLLBACK|rollback)\b`)

// request notes bytes on their way to the server.
func (w *commitWatch) request(loss *commitLoss, data []byte) {
	if *w == nil {
		*w = commitWatch{}
	}
	p := (*w)[loss]
	if p.committing {
		p = progress{}
	}
	if at := bytes.Index(data, loss.mark); at >= 0 {
		p.marked, data = true, data[at:]
	}
	switch end := transactionEnd.Find(data); {
	case bytes.EqualFold(end, []byte("COMMIT")):
		p.committing = p.marked
	case end != nil:
		p = progress{}
	}
	(*w)[loss] = p
}

// confirms reports whether bytes from the server say that the watched transaction has committed.
func (w *commitWatch) confirms(loss *commitLoss, data []byte) bool {
	if !(*w)[loss].committing {
		return false
	}
	if loss.dialect == schema.Postgres {
		// CommandComplete. A transaction that had failed is answered with the tag ROLLBACK.
		return bytes.Contains(data, []byte("C\x00\x00\x00\x0bCOMMIT\x00"))
	}
	// MySQL's last word is an OK packet: length 7, sequence, 0, no rows, no id, status, warnings.
	const size, inTransaction, moreResults = 11, 0x1, 0x8
	if len(data) < size {
		return false
	}
	ok := data[len(data)-size:]
	return bytes.HasPrefix(ok, []byte{7, 0, 0}) && bytes.HasPrefix(ok[4:], []byte{0, 0, 0}) &&
		binary.LittleEndian.Uint16(ok[7:])&(inTransaction|moreResults) == 0
}
