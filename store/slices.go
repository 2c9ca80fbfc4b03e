package store

import (
	"slices"

	"github.com/qbench/qbench/engine"
)

// each maps a slice.
func each[In, Out any](items []In, convert func(In) Out) []Out {
	converted := make([]Out, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// where filters a slice into a new one.
func where[T any](items []T, keep func(T) bool) (kept []T) {
	for i, item := range items {
		if keep(item) {
			kept = slices.Grow(kept, len(items)-i) // Mostly all are kept, or none.
			kept = append(kept, item)
		}
	}
	return kept
}

// part slices what may be nil.
func part[T any](items []T, first, end int) []T {
	if items == nil {
		return nil
	}
	return items[first:end]
}

// lockOrder returns keys once each, in the order in which every transaction locks them.
func lockOrder(keys []engine.Key) []engine.Key {
	keys = slices.Clone(keys)
	slices.SortFunc(keys, engine.Key.Compare)
	return slices.Compact(keys)
}

func keySet(keys []engine.Key) map[engine.Key]bool {
	set := make(map[engine.Key]bool, len(keys))
	for _, key := range keys {
		set[key] = true
	}
	return set
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
