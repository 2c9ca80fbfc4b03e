package scratch

import (
	"regexp"
	"strings"

	"github.com/qbench/qbench/schema"
)

const (
	quotedText = `'(?:[^']|'')*'|"(?:[^"]|"")*"`
	backticks  = "`(?:[^`]|``)*`"
	blockText  = `/\*(?s:.*?)\*/`
)

// tokenPatterns cut SQL into comments, quoted text, words and single characters.
var tokenPatterns = map[schema.Dialect]*regexp.Regexp{
	schema.Postgres: tokenPattern(`--.*|[Ee]'(?:[^'\\]|''|\\(?s:.))*'|` + quotedText + `|\$(?:[\pL_][\pL\d_]*)?\$|[\pL\d_][\pL\d_$]*`),
	schema.MySQL:    tokenPattern(`--.*|#.*|'(?:[^'\\]|''|\\(?s:.))*'|"(?:[^"\\]|""|\\(?s:.))*"|` + backticks + `|[\pL\d_]+`),
	schema.SQLite:   tokenPattern(`--.*|` + quotedText + `|` + backticks + `|\[[^\]]*\]|[\pL\d_$]+`),
}

func tokenPattern(own string) *regexp.Regexp {
	return regexp.MustCompile(`\s+|` + blockText + `|` + own + `|(?s:.)`)
}

var (
	commentStart  = regexp.MustCompile(`^(?:--|#.|/\*[^!M]|/\*M[^!])`)
	dollarQuote   = regexp.MustCompile(`^\$.*\$$`)
	delimiterLine = regexp.MustCompile(`^(?i)DELIMITER[ \t]+(\S+)`)
	// clientLine is a command for psql, or a comment that no server but MySQL knows.
	clientLine  = regexp.MustCompile(`^[\\#].*`)
	triggerHead = regexp.MustCompile(`^(?i)CREATE\s+TRIGGER\b`)
)

// isBlank reports white space and comments, except those that MySQL runs.
func isBlank(token string) bool {
	return strings.TrimSpace(token) == "" || commentStart.MatchString(token)
}

// unquote returns the name that a token stands for.
func unquote(token string) string {
	if len(token) < 2 || !strings.ContainsAny(token[:1], "\"`'[") {
		return token
	}
	mark := token[len(token)-1:]
	return strings.ReplaceAll(token[1:len(token)-1], mark+mark, mark)
}

// statement is one statement of a script, without the comments before it.
type statement struct {
	line int
	text string
}

// splitter reads a script as the database's own client would.
type splitter struct {
	dialect         schema.Dialect
	rest, delimiter string
	line            int
}

func splitScript(dialect schema.Dialect, script string) (statements []statement) {
	s := splitter{dialect, strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(script), ";", 1}
	for s.skipToStatement(); s.rest != ""; s.skipToStatement() {
		line := s.line
		if text := s.readStatement(); text != "" {
			statements = append(statements, statement{line, text})
		}
	}
	return statements
}

func (s *splitter) take(n int) string {
	taken := s.rest[:n]
	s.rest, s.line = s.rest[n:], s.line+strings.Count(taken, "\n")
	return taken
}

func (s *splitter) peek() string {
	token := tokenPatterns[s.dialect].FindString(s.rest)
	if s.dialect == schema.Postgres && dollarQuote.MatchString(token) {
		if body, _, closed := strings.Cut(s.rest[len(token):], token); closed {
			return token + body + token
		}
	}
	return token
}

func (s *splitter) skipToStatement() {
	for s.rest != "" {
		if token := s.peek(); isBlank(token) {
			s.take(len(token))
		} else if line := clientLine.FindString(s.rest); line != "" {
			s.take(len(line))
		} else if line := delimiterLine.FindStringSubmatch(s.rest); line != nil {
			s.delimiter = line[1]
			s.take(len(line[0]))
		} else {
			return
		}
	}
}

func (s *splitter) readStatement() string {
	// The body of a SQLite trigger has semicolons of its own, and END follows the last.
	inTrigger := s.dialect == schema.SQLite && triggerHead.MatchString(s.rest)
	var text strings.Builder
	for previous := ""; s.rest != ""; {
		if !inTrigger && strings.HasPrefix(s.rest, s.delimiter) {
			s.take(len(s.delimiter))
			break
		}
		token := s.take(len(s.peek()))
		text.WriteString(token)
		if !isBlank(token) {
			inTrigger = inTrigger && (previous != ";" || !strings.EqualFold(token, "END"))
			previous = token
		}
	}
	return strings.TrimSpace(text.String())
}
