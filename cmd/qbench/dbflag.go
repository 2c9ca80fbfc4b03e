package main

import (
	"cmp"
	"errors"
	"os"
	"strings"

	"github.com/qbench/qbench/internal/dburl"
)

// databaseOf reads the variable late, so that no help text shows a password as a flag's default.
func databaseOf(flag string) string { return cmp.Or(flag, os.Getenv("QBENCH_DB")) }

// requireURL serves the commands that make no sense on a throwaway server.
func requireURL(flag string) (dburl.URL, error) {
	text := databaseOf(flag)
	if !strings.Contains(text, ":") {
		return dburl.URL{}, errors.New("--db needs the URL of a database, such as postgres://user@host/name")
	}
	return dburl.Parse(text)
}
