package store

import (
	"cmp"
	"context"
	"fmt"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/schema"
	"github.com/qbench/qbench/store/dialect"
)

// allPaused is Quartz's mark in PAUSED_TRIGGER_GRPS for every group, present and future.
const allPaused = "_$_ALL_GROUPS_PAUSED_$_"

// pauses says which of some groups are paused.
type pauses struct{ groups map[string]bool }

func (p *pauses) covers(group string) bool { return p.groups[group] || p.groups[allPaused] }

func (t *tx) findPauses(groups []string) *pauses {
	found := &pauses{map[string]bool{}}
	groups = distinct(append(groups, allPaused))
	t.findAny("find-paused-groups", byName(schema.PausedTriggerGroups, "TRIGGER_GROUP", groups...),
		func(i int) { found.groups[groups[i]] = true })
	return found
}

// Pause implements [engine.Catalog].
func (c catalog) Pause(ctx context.Context, triggers engine.Selection) error {
	return c.restate(ctx, "pause", triggers, "('WAITING', 'ACQUIRED', 'BLOCKED')", func(statement) string { return "'PAUSED'" },
		func(t *tx, mark string) {
			t.insertName("mark-paused", schema.PausedTriggerGroups, "TRIGGER_GROUP", mark)
		})
}

// Resume implements [engine.Catalog]. If a trigger's job is running, the claim that meets it blocks it.
func (c catalog) Resume(ctx context.Context, triggers engine.Selection) error {
	return c.restate(ctx, "resume", triggers, "('PAUSED', 'PAUSED_BLOCKED')", func(statement) string { return "'WAITING'" },
		func(t *tx, _ string) {
			t.add("unmark-paused", nil, func(s statement) string {
				return "DELETE FROM " + t.layout.Name(schema.PausedTriggerGroups) + " WHERE " + s.own() + s.selected(subset{Selection: triggers})
			})
		})
}

// ResetError implements [engine.Catalog].
func (c catalog) ResetError(ctx context.Context, triggers engine.Selection) error {
	return c.restate(ctx, "reset-error", triggers, "('ERROR')", func(s statement) string {
		marks := "SELECT p.TRIGGER_GROUP " + s.from(schema.PausedTriggerGroups, "p")
		return fmt.Sprintf("CASE WHEN TRIGGER_GROUP IN (%[1]s) OR EXISTS (%[1]s AND p.TRIGGER_GROUP = %[2]s) THEN 'PAUSED' ELSE 'WAITING' END",
			marks, s.Bind(allPaused))
	}, func(*tx, string) {})
}

// restate moves the selected triggers that are in one of the states from. For a selection that
// also covers future triggers, it then calls mark with the selection's row in PAUSED_TRIGGER_GRPS.
func (c catalog) restate(ctx context.Context, name string, triggers engine.Selection, from string,
	to func(statement) string, mark func(t *tx, mark string),
) error {
	if err := c.checkSelection(triggers); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	err := c.write(ctx, func(t *tx) error {
		switch triggers.Scope {
		case engine.ScopeTrigger, engine.ScopeJob:
			if err := t.requireSelected(triggers); err != nil {
				return err
			}
		case engine.ScopeTriggerGroup:
			t.takeLock(pauseAccess, dialect.Exclusive)
			mark(t, triggers.Key.Group)
		case engine.ScopeAll:
			t.takeLock(pauseAccess, dialect.Exclusive)
			mark(t, allPaused)
		case engine.ScopeJobGroup:
		}
		selected, err := t.subsetOf(triggers)
		// A stale connection then fails before the COMMIT, where the call can simply be repeated.
		if err := cmp.Or(err, t.flush()); err != nil {
			return err
		}
		t.add(name, nil, func(s statement) string {
			return fmt.Sprintf("UPDATE %s SET TRIGGER_STATE = %s WHERE %s%s AND TRIGGER_STATE IN %s",
				t.layout.Name(schema.Triggers), to(s), s.own(), s.selected(selected), from)
		})
		return nil
	})
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// PausedGroups implements [engine.Catalog].
func (c catalog) PausedGroups(ctx context.Context) (groups []string, all bool, err error) {
	marks, err := c.listNames(ctx, "list-paused-groups", schema.PausedTriggerGroups, "TRIGGER_GROUP")
	groups = where(marks, func(mark string) bool { return mark != allPaused })
	return groups, len(groups) < len(marks), err
}
