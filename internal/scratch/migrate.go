package scratch

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/qbench/qbench/schema"
)

const plainName = "[\\w$]+|\"[^\"]+\"|`[^`]+`"

var (
	// aboutAccounts finds statements that name the user's accounts, which a throwaway server lacks.
	aboutAccounts = regexp.MustCompile(`^(?is)(?:GRANT|REVOKE|SET\s+ROLE|ALTER\s+DEFAULT\s+PRIVILEGES)\b|^ALTER\s[^,]*\sOWNER\s+TO\s+\S+$`)
	dropsTable    = regexp.MustCompile(`^(?i)DROP\s+TABLE\b`)
	createsTable  = regexp.MustCompile(`^(?i)CREATE\s+(?:UNLOGGED\s+)?TABLE\s+(?:IF\s+NOT\s+EXISTS\s+)?(?:(` + plainName + `)\.)?`)
	choosesSchema = regexp.MustCompile(`^(?i)(?:USE|SET\s+search_path\s*(?:TO|=))\s*(` + plainName + `)`)
	createsSchema = regexp.MustCompile(`^(?i)CREATE\s+(?:SCHEMA|DATABASE)\b`)
	placeholder   = regexp.MustCompile(`\$\{[\w.:-]+\}`)
)

// migrateOnce runs a script unless it has already run to its end on this server, as a table then shows.
func migrateOnce(ctx context.Context, db *sql.DB, dialect schema.Dialect, script string) error {
	done := fmt.Sprintf("qbench_migrated_%.8x", sha256.Sum256([]byte(script)))
	if _, err := db.ExecContext(ctx, "DELETE FROM "+done); err == nil {
		return nil
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), script)
	if err != nil {
		return fmt.Errorf("read the script: %w", err)
	}
	if strings.ContainsRune(text, 0) { // SQLite would silently drop the statement that follows one.
		return errors.New("the script has NUL bytes: it is compressed, binary, or UTF-16 without a byte order mark")
	}
	if err := migrate(ctx, db, withSchemas(dialect, splitScript(dialect, text))); err != nil {
		return err
	}
	_, err = db.ExecContext(ctx, "CREATE TABLE "+done+" (DONE INTEGER)")
	return err
}

// withSchemas first makes the schemas that a script takes for granted, as Flyway does.
func withSchemas(dialect schema.Dialect, statements []statement) []statement {
	if dialect == schema.SQLite || slices.ContainsFunc(statements, func(s statement) bool { return createsSchema.MatchString(s.text) }) {
		return statements
	}
	var first []statement
	for _, s := range statements {
		for _, pattern := range []*regexp.Regexp{createsTable, choosesSchema} {
			if found := pattern.FindStringSubmatch(s.text); found != nil && found[1] != "" {
				first = append(first, statement{s.line, "CREATE SCHEMA IF NOT EXISTS " + found[1]})
			}
		}
	}
	return append(first, statements...)
}

func migrate(ctx context.Context, db *sql.DB, statements []statement) error {
	conn, err := db.Conn(ctx)
	if err != nil {
		return err
	}
	// The script may change the session, so the connection must not go back to the pool.
	defer conn.Raw(func(any) error { return driver.ErrBadConn }) //nolint:errcheck // It returns that same error.

	begun := false
	for _, s := range statements {
		begun = begun || createsTable.MatchString(s.text)
		// There is nothing to drop yet, and Quartz's older scripts lack IF EXISTS.
		if aboutAccounts.MatchString(s.text) || !begun && dropsTable.MatchString(s.text) {
			continue
		}
		if _, err := conn.ExecContext(ctx, s.text); err != nil {
			return s.failed(err)
		}
	}
	return nil
}

func (s statement) failed(err error) error {
	if name := placeholder.FindString(s.text); name != "" {
		err = fmt.Errorf("write a value in place of %s: %w", name, err)
	}
	return fmt.Errorf("line %d of the script, %.80q: %w", s.line, strings.Join(strings.Fields(s.text), " "), err)
}
