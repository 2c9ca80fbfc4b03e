// Package field names the key of a scenario that is wrong, so that whoever read the file can add its line.
package field

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// Error is a fault in the value at Path: keys and list positions, joined by dots.
type Error struct {
	Path    string
	Problem string
}

func (e *Error) Error() string {
	if e.Path == "" {
		return e.Problem
	}
	return e.Path + ": " + e.Problem
}

// Errorf returns an *Error for the key at path.
func Errorf(path, format string, args ...any) error {
	return &Error{Path: path, Problem: fmt.Sprintf(format, args...)}
}

// Under places err beneath the key at path. It returns nil for nil.
func Under(path string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*Error](err); ok {
		return &Error{Path: Join(path, inner.Path), Problem: inner.Problem}
	}
	return &Error{Path: path, Problem: err.Error()}
}

// Join makes one path of two, either of which may be empty.
func Join(parent, child string) string {
	if parent == "" || child == "" {
		return parent + child
	}
	return parent + "." + child
}

// Item returns the path of a list's item, counting from 0.
func Item(list string, position int) string { return Join(list, fmt.Sprint(position)) }

// Between checks that the value at path lies in low..high. NaN lies nowhere.
func Between[T ~int | ~int64 | ~float64](path string, value, low, high T) error {
	if value >= low && value <= high {
		return nil
	}
	return Errorf(path, "must be from %v to %v, not %v", low, high, value)
}

// OneOf checks that the value at path is among the choices.
func OneOf[T ~string](path string, value T, choices ...T) error {
	names := make([]string, len(choices))
	for i, choice := range choices {
		if choice == value {
			return nil
		}
		names[i] = string(choice)
	}
	if value == "" {
		return Errorf(path, "is missing; choose from %s", strings.Join(names, ", "))
	}
	return Errorf(path, "unknown value %q; %s", value, Suggest(string(value), names))
}

// Before checks that the time at path, counted from the start of the load, lies within it.
func Before(path string, at, duration time.Duration) error {
	switch {
	case at < 0:
		return Errorf(path, "must not be negative")
	case at >= duration:
		return Errorf(path, "%v is not before the end of the load (duration %v); move it earlier, or raise the duration", at, duration)
	}
	return nil
}
