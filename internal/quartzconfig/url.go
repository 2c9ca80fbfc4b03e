package quartzconfig

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var jdbcDatabase = regexp.MustCompile(`^jdbc:(?:[\w-]+:)?(postgresql|mysql|mariadb):`)

// DatabaseOf looks through a wrapper such as jdbc:aws-wrapper:. It returns "" for a database that qbench cannot run.
func DatabaseOf(url string) string {
	if match := jdbcDatabase.FindStringSubmatch(url); match != nil {
		return match[1]
	}
	return ""
}

// readURL takes the time-outs from a JDBC URL, whose other parts may be unknown.
func (b *builder) readURL(url Setting) {
	if strings.HasPrefix(url.Value, "jdbc:") && DatabaseOf(url.Value) == "" {
		b.notef("%s is not a PostgreSQL, MySQL or MariaDB URL, so the run is on another kind of database than the application's.", url.Origin)
		return
	}
	_, query, _ := strings.Cut(url.Value, "?")
	others := false
	for option := range strings.SplitSeq(query, "&") {
		if name, value, _ := strings.Cut(option, "="); name != "connectTimeout" && name != "socketTimeout" {
			others = others || option != ""
		} else if strings.Contains(value, "${") {
			b.fail(Setting{Origin: url.Origin, State: Unknown, Missing: value}.known())
		} else {
			b.setTimeout(name, value, url.Value, url.Origin)
		}
	}
	if others {
		b.notef("%s has driver options other than connectTimeout and socketTimeout, which are left out.", url.Origin)
	}
}

func (b *builder) setTimeout(option, value, url string, at Origin) {
	if value == "" {
		return
	}
	units := map[string]time.Duration{"postgresql": time.Second, "mysql": time.Millisecond, "mariadb": time.Millisecond}
	unit, ok := units[DatabaseOf(url)]
	count, err := strconv.ParseUint(value, 10, 31)
	switch timeout := time.Duration(count) * unit; {
	case err != nil:
		b.fail(fmt.Errorf("%s: %s must be a whole number", at, option))
	case !ok:
		b.notef("%s: %s is left out, because its unit depends on the driver, which the URL does not tell.", at, option)
	case option == "socketTimeout":
		b.run.Pool.SocketTimeout = timeout
	default:
		b.run.Pool.ConnectTimeout = timeout
	}
}
