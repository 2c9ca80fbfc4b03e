package scratch

import (
	"github.com/qbench/qbench/internal/blueprint"
	"github.com/qbench/qbench/schema"
)

// Recorded gives the tables of a blueprint, with these further indexes.
func Recorded(tables *blueprint.Blueprint, indexes []schema.Index) Source {
	return Source{indexes: indexes, recorded: tables}
}
