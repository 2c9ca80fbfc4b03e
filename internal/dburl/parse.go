package dburl

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/qbench/qbench/internal/field"
	"github.com/qbench/qbench/schema"
)

const host = `(?:\[[0-9A-Fa-f:.]+\]|[\w.%-]*)(?::\d+)?`

var (
	// schemePattern covers "postgres:", "jdbc:mysql:replication:" and "jdbc:aws-wrapper:postgresql:".
	schemePattern = regexp.MustCompile(`^(?i)(jdbc:(?:[a-z0-9-]+:)??)?(postgres(?:ql)?|mysql|mariadb|sqlite):`)
	modePattern   = regexp.MustCompile(`^(?:[A-Za-z-]+:)?//`)
	// locationPattern is all that follows the credentials: hosts, database and options.
	locationPattern = regexp.MustCompile(`^(` + host + `(?:,` + host + `)*)(?:/([^/?@]*))?(?:\?((?:[\w.-]+=[^&]*|)(?:&(?:[\w.-]+=[^&]*|))*))?$`)
	otherPattern    = regexp.MustCompile(`^(?i)(?:jdbc:)?(h2|oracle|sqlserver|jtds|db2|derby|hsqldb|sybase|firebirdsql):`)
	strayPassword   = regexp.MustCompile(`(?i)(?:password|pwd)=`)

	// No error quotes the text: in a malformed URL, any part may be the password.
	errScheme    = errors.New("it must start with postgres://, mysql://, mariadb://, sqlite: or the jdbc: form of one")
	errMalformed = errors.New("write it as SCHEME://USER@HOST:PORT/DATABASE?KEY=VALUE, with any :PASSWORD after USER, and percent-encode special characters")
)

// Parse reads a postgres://, postgresql://, mysql://, mariadb://, sqlite: or jdbc: URL.
// Special characters in a password may be percent-encoded or, where that is unambiguous, written as they are.
func Parse(text string) (URL, error) {
	u, err := parse(strings.TrimSpace(text))
	if err != nil {
		return URL{}, fmt.Errorf("database URL: %w", err)
	}
	return u, nil
}

func parse(text string) (URL, error) {
	scheme := schemePattern.FindStringSubmatch(text)
	if scheme == nil {
		if other := otherPattern.FindStringSubmatch(text); other != nil {
			return URL{}, fmt.Errorf("%s is not supported: use PostgreSQL, MySQL, MariaDB or SQLite", other[1])
		}
		word, _, _ := strings.Cut(strings.TrimPrefix(text, "jdbc:"), ":")
		if meant := field.Closest(word, []string{"postgres", "postgresql", "mysql", "mariadb", "sqlite"}); meant != "" {
			return URL{}, fmt.Errorf("%w; did you mean %q?", errScheme, meant+":")
		}
		return URL{}, errScheme
	}
	dialect, err := schema.ParseDialect(scheme[2])
	if err != nil {
		return URL{}, err
	}
	rest, jdbc := text[len(scheme[0]):], scheme[1] != ""
	if dialect == schema.SQLite {
		return parseSQLite(rest, jdbc)
	}
	switch mode := modePattern.FindString(rest); {
	case mode != "":
		rest = rest[len(mode):]
	case jdbc && dialect == schema.Postgres:
		rest = "localhost/" + strings.TrimPrefix(rest, "/") // jdbc:postgresql:DATABASE
	default:
		return URL{}, errMalformed
	}
	return parseServer(dialect, rest, jdbc, strings.EqualFold(scheme[2], "mariadb"))
}

func parseSQLite(path string, jdbc bool) (URL, error) {
	path = strings.TrimPrefix(path, "//")
	if jdbc {
		path, _, _ = strings.Cut(strings.TrimPrefix(path, "file:"), "?")
	}
	if path == "" || strings.HasPrefix(path, ":memory:") {
		return URL{}, errors.New("sqlite: needs the path of a file, which several processes can share")
	}
	path, err := filepath.Abs(path)
	return URL{dialect: schema.SQLite, database: path}, err
}

func parseServer(dialect schema.Dialect, text string, jdbc, mariadb bool) (URL, error) {
	credentials, location := splitCredentials(text)
	user, password, _ := strings.Cut(credentials, ":")
	if location == nil || strings.ContainsAny(user, "/?") {
		return URL{}, errMalformed
	}
	hosts, err := parseHosts(location[1])
	if err != nil {
		return URL{}, err
	}
	// Of the Java drivers, only MariaDB's takes a + as it is.
	options, err := parseOptions(location[3], jdbc && !mariadb)
	if err != nil {
		return URL{}, err
	}
	u := URL{
		dialect:  dialect,
		user:     cmp.Or(take(options, "user"), unescape(user)),
		hosts:    hosts,
		database: cmp.Or(take(options, "dbname"), unescape(location[2])),
	}
	password = cmp.Or(take(options, "password"), unescape(password))
	if strings.ContainsRune(u.user+password+u.database, 0) {
		return URL{}, errors.New("it contains a NUL character")
	}
	// The user and the database are printed, and a server's error may quote an option.
	if slices.ContainsFunc(slices.AppendSeq([]string{u.user, u.database}, maps.Values(options)), strayPassword.MatchString) {
		return URL{}, errors.New("put ? before its first option, and & before each further one")
	}
	if dialect == schema.Postgres {
		u = u.withSecrets(password, postgresOptions(options, jdbc))
		_, err = u.PostgresConfig()
		return u, err
	}
	if options, err = mysqlOptions(options, jdbc, mariadb); err != nil {
		return URL{}, err
	}
	u = u.withSecrets(password, options)
	_, err = u.mysqlConfig()
	if err == nil && options[caFile] != "" {
		_, err = readAuthorities(options[caFile])
	}
	return u, err
}

// splitCredentials cuts at the first @ that leaves a well-formed location, so a password may contain any
// character, @ and / included. The location is nil if there is no such cut.
func splitCredentials(text string) (credentials string, location []string) {
	if location = locationPattern.FindStringSubmatch(text); location != nil {
		return "", location
	}
	for at, c := range text {
		if c != '@' {
			continue
		}
		if location = locationPattern.FindStringSubmatch(text[at+1:]); location != nil {
			return text[:at], location
		}
	}
	return "", nil
}

func parseHosts(text string) ([]string, error) {
	if text == "" {
		return nil, nil
	}
	hosts := strings.Split(text, ",")
	for _, h := range hosts {
		if port := (&url.URL{Host: h}).Port(); port != "" {
			if n, err := strconv.ParseUint(port, 10, 16); err != nil || n == 0 {
				return nil, errors.New("the port must be from 1 to 65535")
			}
		}
	}
	return hosts, nil
}

func parseOptions(text string, plusIsSpace bool) (map[string]string, error) {
	options := map[string]string{}
	for pair := range strings.SplitSeq(text, "&") {
		key, value, found := strings.Cut(pair, "=")
		if !found {
			continue
		}
		// Under any other spelling they would go to the server as settings.
		if lower := strings.ToLower(key); lower == "user" || lower == "password" {
			key = lower
		} else if strings.Contains(value, "@") {
			// It may be the real end of a password, whose start would then be taken for the host.
			return nil, errors.New("an @ after a ? is ambiguous: write ? in a password as %3F, and @ in an option as %40")
		}
		if plusIsSpace {
			value = strings.ReplaceAll(value, "+", " ")
		}
		options[key] = unescape(value)
	}
	return options, nil
}

// unescape takes text that is not valid percent-encoding, such as "100%", as it is.
func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// take removes an option and returns its value.
func take(options map[string]string, key string) string {
	defer delete(options, key)
	return options[key]
}
