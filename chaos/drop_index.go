package chaos

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/qbench/qbench/internal/english"
	"github.com/qbench/qbench/internal/field"
	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/schema"
)

var dropIndex = fault{
	kind: "drop-index", keys: []string{"for", "indexes"}, impact: journal.Slows,
	validate: func(s Spec) error {
		for i, ix := range s.Indexes {
			if err := ix.Schema().Validate(); err != nil {
				return field.Under(field.Item("indexes", i), err)
			}
		}
		return nil
	},
	inject: func(ctx context.Context, in *injection) error {
		chosen := servesClaim
		if len(in.Indexes) > 0 {
			chosen = func(have schema.Index) bool {
				return slices.ContainsFunc(in.Indexes, func(ix Index) bool { return ix.Schema().SameColumns(have) })
			}
		}
		return in.withoutIndexes(ctx, chosen, func(dropped int) error {
			if dropped < max(len(in.Indexes), 1) {
				in.conclude(false, "the catalog had %s, of %d needed", english.Count(dropped, "matching index"), max(len(in.Indexes), 1))
				return nil
			}
			if journal.Now() >= in.until() {
				in.conclude(false, "the drop took the fault's whole time")
				return nil
			}
			in.conclude(true, "%s left the catalog", english.Count(dropped, "index"))
			if claims, took := in.timeClaims(ctx); claims > 0 {
				in.conclude(true, "%s; %s then took %v on average", in.record.Evidence, english.Count(claims, "claim"), brief(took/time.Duration(claims)))
			}
			return nil
		})
	},
}

func servesClaim(ix schema.Index) bool {
	return ix.Table == schema.Triggers && slices.ContainsFunc(ix.Columns, func(column string) bool {
		column = strings.ToUpper(column) // An expression is in the server's own case.
		return strings.Contains(column, "NEXT_FIRE_TIME") || strings.Contains(column, "TRIGGER_STATE")
	})
}

// withoutIndexes drops the chosen indexes, sees that they are gone, runs during, and builds them again.
func (in *injection) withoutIndexes(ctx context.Context, chosen func(schema.Index) bool, during func(dropped int) error) (err error) {
	doomed, err := in.findIndexes(ctx, chosen)
	if err != nil {
		return err
	}
	var rebuilds []func() error
	for _, ix := range doomed {
		rebuild, err := in.rebuilder(ctx, ix)
		if err != nil {
			return fmt.Errorf("index %s could not be built again: %w", ix.Name, err)
		}
		rebuilds = append(rebuilds, rebuild)
	}
	defer func() {
		for _, rebuild := range rebuilds {
			err = errors.Join(err, in.whenWritable(in.healing, rebuild))
		}
	}()
	for _, ix := range doomed {
		if err := in.Layout.DropIndex(ctx, in.DB, ix); err != nil {
			return err
		}
	}
	left, err := in.findIndexes(ctx, chosen)
	if err != nil {
		return err
	}
	if len(left) > 0 {
		return fmt.Errorf("index %s is still there", left[0].Name)
	}
	return during(len(doomed))
}

// rebuilder returns what builds an index again. One on an expression, as a user's tables may have, needs the server's own definition.
func (in *injection) rebuilder(ctx context.Context, ix schema.Index) (func() error, error) {
	if err := ix.Validate(); err == nil || in.Layout.Dialect != schema.Postgres {
		return func() error { return in.Layout.CreateIndex(in.healing, in.DB, ix) }, err
	}
	var definition string
	err := in.DB.QueryRowContext(ctx, `SELECT pg_get_indexdef(c.oid) FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid
		WHERE i.indrelid = $1::text::regclass AND c.relname = $2`, in.Layout.Name(ix.Table), ix.Name).Scan(&definition)
	return func() error {
		_, err := in.DB.ExecContext(in.healing, strings.Replace(definition, " INDEX ", " INDEX CONCURRENTLY IF NOT EXISTS ", 1))
		return err
	}, err
}

func (in *injection) findIndexes(ctx context.Context, chosen func(schema.Index) bool) ([]schema.Index, error) {
	live, err := in.Layout.Inspect(ctx, in.DB)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(live.Indexes, func(ix schema.Index) bool { return !chosen(ix) }), nil
}
