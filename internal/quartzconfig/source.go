package quartzconfig

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/qbench/qbench/internal/userfile"
	"github.com/qbench/qbench/store/properties"
)

const maxFileSize = 1 << 20

// entry is one key as written, with its placeholders.
type entry struct {
	Origin
	text string
	// inSpringFile is false for a key of a quartz.properties.
	inSpringFile bool
}

type document []entry

// source is one file.
type source struct {
	path      string
	spring    bool
	documents []document
	// misread is a sentence on what Java, unlike qbench, does not read in it.
	misread string
}

func readSource(path string) (source, error) {
	text, saved, err := readText(path)
	if err != nil {
		return source{}, err
	}
	s := source{path: path}
	if isYAML(path) {
		s.spring = true
		s.documents, err = parseYAML(path, text)
		return s, err
	}
	if s.documents, err = parseProperties(path, string(text)); err != nil {
		return source{}, err
	}
	s.misread = misreadByJava(path, saved, s.documents[0])
	s.spring = strings.HasPrefix(filepath.Base(path), "application") ||
		slices.ContainsFunc(slices.Concat(s.documents...), func(e entry) bool { return strings.HasPrefix(relaxed(e.Key), "spring.") })
	return s, nil
}

// misreadByJava is for a properties file, of which Java takes every byte for a character.
func misreadByJava(path string, saved []byte, first document) string {
	switch {
	case bytes.IndexByte(saved, 0) >= 0:
		return path + " is in UTF-16, in which Java finds none of its keys; it is read as if it were saved in UTF-8 without a byte order mark."
	case bytes.HasPrefix(saved, []byte("\uFEFF")) && len(first) > 0 && first[0].Line == 1:
		return first[0].String() + " follows a byte order mark, which Java takes as part of the key, so that it has no effect; it is read as if the file were saved without one."
	}
	return ""
}

// springExtensions are in the order in which Spring Boot lets one file override another.
var springExtensions = []string{".yaml", ".yml", ".properties"}

func isYAML(path string) bool {
	extension := strings.ToLower(filepath.Ext(path))
	return extension == ".yml" || extension == ".yaml"
}

// strayNoBreakSpace finds one around a key or its separator, as in text copied from a web page.
var strayNoBreakSpace = regexp.MustCompile(`(?m)^[\w \t."\[\]-]*([=:][ \t]*)?\x{a0}`)

// readText returns a file's text, decoded by any byte order mark, and its bytes as they are saved.
func readText(path string) (text, saved []byte, err error) {
	if saved, err = userfile.Read(path, maxFileSize, "a configuration file"); err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), saved)
	}
	switch {
	case err != nil:
		return nil, nil, err
	case bytes.IndexByte(text, 0) >= 0:
		return nil, nil, fmt.Errorf("%s has NUL bytes: it is compressed, binary, or UTF-16 without a byte order mark", path)
	}
	if at := strayNoBreakSpace.FindIndex(text); at != nil {
		return nil, nil, fmt.Errorf("%s:%d: a no-break space, which Java takes as part of the key or value; use a plain space", path, 1+bytes.Count(text[:at[1]], []byte("\n")))
	}
	return text, saved, nil
}

var documentSeparator = regexp.MustCompile(`^[#!]---\s*$`)

func parseProperties(path, text string) ([]document, error) {
	documents := []document{nil}
	for line, err := range properties.Entries(text) {
		switch last := len(documents) - 1; {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", path, err)
		case documentSeparator.MatchString(line.Comment):
			documents = append(documents, nil)
		case line.Comment == "":
			documents[last] = append(documents[last], entry{Origin: Origin{path, line.Line, line.Key}, text: line.Value})
		}
	}
	return documents, nil
}

var (
	brackets   = strings.NewReplacer(".[", ".", "[", ".", "]", "")
	wordBreaks = strings.NewReplacer("-", "", "_", "")
)

// dotted turns Spring's a[b.c] into a.b.c.
func dotted(key string) string { return strings.TrimPrefix(brackets.Replace(key), ".") }

// relaxed gives one name to the spellings that Spring takes for the same key.
func relaxed(key string) string { return strings.ToLower(wordBreaks.Replace(dotted(key))) }
