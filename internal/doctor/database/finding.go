package database

import (
	"fmt"
	"strings"
	"time"

	"github.com/qbench/qbench/internal/doctor"
	"github.com/qbench/qbench/internal/english"
)

// draft is a finding that still lacks its fix.
type draft doctor.Finding

func say(severity doctor.Severity, subject, format string, args ...any) draft {
	return draft{Severity: severity, Subject: subject, Message: english.Sprintf(format, args...)}
}

func fault(subject, format string, args ...any) draft {
	return say(doctor.Error, subject, format, args...)
}

func warn(subject, format string, args ...any) draft {
	return say(doctor.Warning, subject, format, args...)
}

// advise completes a finding with a fix for a person to carry out.
func (d draft) advise(fix string) doctor.Finding {
	d.Fix = fix
	return doctor.Finding(d)
}

// repair completes a finding with statements that can be run as they are.
func (d draft) repair(statements ...string) doctor.Finding {
	d.FixIsSQL = true
	return d.advise(script(statements))
}

func script(statements []string) string { return strings.Join(statements, ";\n") + ";" }

func one(finding doctor.Finding) []doctor.Finding { return []doctor.Finding{finding} }

func errorIf(grave bool) doctor.Severity {
	if grave {
		return doctor.Error
	}
	return doctor.Warning
}

func warningIf(matters bool) doctor.Severity {
	if matters {
		return doctor.Warning
	}
	return doctor.Info
}

// sample counts things, and remembers the first few by name, whatever order they come in.
type sample struct {
	count int64
	names []string
}

const sampleSize = 5

func (s *sample) add(name string) {
	s.count++
	at := len(s.names)
	for at > 0 && name < s.names[at-1] {
		at--
	}
	if at < sampleSize {
		s.names = append(s.names[:at], append([]string{name}, s.names[at:min(len(s.names), sampleSize-1)]...)...)
	}
}

func (s sample) String() string {
	text := strings.Join(s.names, ", ")
	if more := s.count - int64(len(s.names)); more > 0 {
		text += english.Sprintf(" and %d more", more)
	}
	return text
}

// subject is the one thing that was found, or else what holds them all.
func (s sample) subject(holder string) string {
	if s.count == 1 {
		return s.names[0]
	}
	return holder
}

// span prints a duration as people say it.
func span(d time.Duration) string {
	const day = 24 * time.Hour
	switch d = d.Abs(); {
	case d >= 2*day:
		return fmt.Sprintf("%d days", d/day)
	case d >= 2*time.Hour:
		return fmt.Sprintf("%d hours", d/time.Hour)
	case d >= 2*time.Minute:
		return fmt.Sprintf("%d minutes", d/time.Minute)
	}
	return fmt.Sprintf("%.3g s", d.Seconds())
}

func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func list(columns []string) string { return "(" + strings.Join(columns, ", ") + ")" }
