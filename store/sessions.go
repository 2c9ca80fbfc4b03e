package store

import (
	"context"
	"crypto/rand"
	"sync"
	"sync/atomic"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/store/dialect"
)

// sessions tags one node's transactions, and remembers those whose connection broke:
// the server may not have noticed, and would keep their locks.
type sessions struct {
	node  string
	count atomic.Int64

	mu        sync.Mutex
	abandoned []dialect.Tag
}

// mostAbandoned bounds the list during an outage. The oldest are kept, as later ones never reached the server.
const mostAbandoned = 64

func newClientSessions() *sessions {
	return &sessions{node: engine.InstanceMarker + "client-" + rand.Text()[:10]}
}

func (s *sessions) nextTag() dialect.Tag { return dialect.Tag{Node: s.node, Number: s.count.Add(1)} }

func (s *sessions) abandon(tags ...dialect.Tag) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.abandoned = append(s.abandoned, tags[:min(len(tags), mostAbandoned-len(s.abandoned))]...)
}

func (s *sessions) endAbandoned(ctx context.Context, sql dialect.SQL, via dialect.Sender) error {
	s.mu.Lock()
	tags := s.abandoned
	s.abandoned = nil
	s.mu.Unlock()
	for i, tag := range tags {
		if err := sql.EndSessions(ctx, via, tag); err != nil {
			if !answers(ctx, via) {
				s.abandon(tags[i:]...)
				return err
			}
			// The server refuses, so its own time limits will have to do.
		}
	}
	return nil
}

// answers reports whether a connection still works, which tells a server's refusal from a lost reply.
func answers(ctx context.Context, conn dialect.Sender) bool {
	return conn.Send(ctx, &dialect.Statement{Name: "ping", SQL: "SELECT 1", Row: dialect.Discard}) == nil
}
