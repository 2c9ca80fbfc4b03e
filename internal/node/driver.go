package node

import (
	"context"
	"sync"

	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
	"github.com/qbench/qbench/store/mysql"
	"github.com/qbench/qbench/store/postgres"
	"github.com/qbench/qbench/store/sqlite"
)

// NewDriver returns the store's driver for a database.
func NewDriver(url dburl.URL) (dialect.Driver, error) {
	switch url.Dialect() {
	case schema.MySQL:
		return mysql.NewDriver(url.DSN())
	case schema.SQLite:
		return sqlite.NewDriver(url.DSN())
	default:
		config, err := url.PostgresConfig()
		if err != nil {
			return nil, err
		}
		return postgres.NewDriverWithConfig(config), nil
	}
}

// starvable is a driver whose pool for jobs and API calls can be emptied, as greedy jobs would.
type starvable struct {
	dialect.Driver
	pool dialect.Pool
	size int

	letGo   context.CancelFunc
	holders sync.WaitGroup
}

func (s *starvable) Pool(size int, lends bool) (dialect.Pool, error) {
	pool, err := s.Driver.Pool(size, lends)
	if lends {
		s.pool, s.size = pool, size
	}
	return pool, err
}

func (s *starvable) hold(on bool) {
	if s.letGo != nil {
		s.letGo()
		s.holders.Wait()
	}
	if !on {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	s.letGo = cancel
	for range s.size {
		s.holders.Go(func() {
			if conn, err := s.pool.Acquire(ctx); err == nil {
				<-ctx.Done()
				conn.Release(false)
			}
		})
	}
}
