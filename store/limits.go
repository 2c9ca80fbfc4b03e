package store

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/qbench/qbench/engine"
	"github.com/qbench/qbench/schema"
)

// largestData limits job data where the column does not. Every fire reads it.
const largestData = 4 << 20

// checkText refuses what the column would cut or change, whatever the server's strictness.
func (db *database) checkText(table schema.Table, name, text string) error {
	column := db.live.Columns[table][name]
	if !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
		return fmt.Errorf("%s must be UTF-8 with no NUL", name)
	}
	if length := utf8.RuneCountInString(text); column.Width > 0 && length > column.Width {
		return fmt.Errorf("%s holds %d characters, not %d", name, column.Width, length)
	}
	highest := highestRune(column.Charset)
	for _, r := range text {
		if r > highest {
			return fmt.Errorf("%s has the character set %s, which cannot be trusted with %q", name, column.Charset, r)
		}
	}
	return nil
}

func highestRune(charset string) rune {
	switch charset {
	case "", "utf8mb4":
		return unicode.MaxRune
	case "utf8", "utf8mb3":
		return 0xFFFF
	case "latin1":
		return unicode.MaxLatin1
	}
	return unicode.MaxASCII
}

func (db *database) checkKey(table schema.Table, kind string, key engine.Key) error {
	return cmp.Or(db.checkText(table, kind+"_NAME", key.Name), db.checkText(table, kind+"_GROUP", key.Group))
}

func (db *database) checkData(table schema.Table, data engine.Data, size int) error {
	for key, value := range data {
		if !utf8.ValidString(key) || !utf8.ValidString(value) {
			return errors.New("data must be UTF-8")
		}
	}
	return db.checkBlob(table, "JOB_DATA", size)
}

func (db *database) checkBlob(table schema.Table, name string, size int) error {
	limit := min(cmp.Or(db.live.Columns[table][name].Width, largestData), largestData)
	if size > limit {
		return fmt.Errorf("%s holds %d bytes, and %d are needed", name, limit, size)
	}
	return nil
}
