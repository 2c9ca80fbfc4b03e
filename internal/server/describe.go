package server

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/scenarios/result"
	"github.com/qbench/qbench/schema"
)

// answerTimeout bounds a first query to a server that accepts connections but then says nothing.
const answerTimeout = 15 * time.Second

var versionQueries = map[schema.Dialect]string{
	schema.Postgres: "SELECT current_setting('server_version')",
	schema.MySQL:    "SELECT VERSION()",
	// Naming the catalog makes SQLite read the file, and so notice one that is no database.
	schema.SQLite: "SELECT sqlite_version() FROM (SELECT count(*) FROM sqlite_master)",
}

// durabilitySetting is a server setting on which a commit's survival depends.
type durabilitySetting struct {
	name, query string
	// unsafe lists the values with which a crash or a power cut can lose a commit.
	unsafe []string
}

var durabilitySettings = map[schema.Dialect][]durabilitySetting{
	schema.Postgres: {
		{"fsync", "SHOW fsync", []string{"off"}},
		{"synchronous_commit", "SHOW synchronous_commit", []string{"off"}},
		{"full_page_writes", "SHOW full_page_writes", []string{"off"}},
	},
	schema.MySQL: {
		{"innodb_flush_log_at_trx_commit", "SELECT @@innodb_flush_log_at_trx_commit", []string{"0", "2"}},
		{"innodb_flush_method", "SELECT COALESCE(@@innodb_flush_method, 'fsync')", []string{"nosync", "littlesync"}},
		{"sync_binlog", "SELECT CASE WHEN NOT @@log_bin THEN 'no binary log' WHEN @@sync_binlog = 1 THEN '1' ELSE 'not 1' END", []string{"not 1"}},
	},
	schema.SQLite: {
		{"journal_mode", "PRAGMA journal_mode", []string{"off", "memory"}},
		{"synchronous", "SELECT CASE synchronous WHEN 0 THEN 'off' WHEN 1 THEN 'normal' WHEN 2 THEN 'full' ELSE 'extra' END FROM pragma_synchronous", []string{"off", "normal"}},
	},
}

func readVersion(ctx context.Context, url dburl.URL) (version string, err error) {
	db, err := url.Open()
	if err != nil {
		return "", err
	}
	defer db.Close()
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	err = db.QueryRowContext(ctx, versionQueries[url.Dialect()]).Scan(&version)
	return version, err
}

// Describe asks the server for the facts that a report records about it.
func (s *Server) Describe(ctx context.Context) (result.Database, error) {
	description := result.Database{Kind: s.kind, Origin: s.origin, Durable: true}
	db, err := s.url.Open()
	if err != nil {
		return result.Database{}, err
	}
	defer db.Close()
	if err := db.QueryRowContext(ctx, versionQueries[s.url.Dialect()]).Scan(&description.Version); err != nil {
		return result.Database{}, fmt.Errorf("read the version of %s: %w", s.url, err)
	}
	for _, setting := range durabilitySettings[s.url.Dialect()] {
		var value string
		if err := db.QueryRowContext(ctx, setting.query).Scan(&value); err != nil {
			return result.Database{}, fmt.Errorf("read the setting %s: %w", setting.name, err)
		}
		description.Durability = append(description.Durability, result.Setting{Name: setting.name, Value: value})
		description.Durable = description.Durable && !slices.Contains(setting.unsafe, strings.ToLower(value))
	}
	roundTrip, err := medianRoundTrip(ctx, db)
	description.RoundTripMS = roundTrip.Seconds() * 1000
	return description, err
}

func medianRoundTrip(ctx context.Context, db *sql.DB) (time.Duration, error) {
	samples := make([]time.Duration, 15)
	for i := range samples {
		begin := time.Now()
		if _, err := db.ExecContext(ctx, "SELECT 1"); err != nil {
			return 0, fmt.Errorf("measure the round trip: %w", err)
		}
		samples[i] = time.Since(begin)
	}
	slices.Sort(samples)
	return samples[len(samples)/2], nil
}
