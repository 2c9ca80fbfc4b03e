package dburl

import (
	"bytes"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"
	"pgregory.net/rapid"
)

func mustParse(t interface{ Fatal(...any) }, text string) URL {
	u, err := Parse(text)
	if err != nil {
		t.Fatal(text, ": ", err)
	}
	return u
}

func TestForms(t *testing.T) {
	for text, want := range map[string]string{
		"postgres://u:p@h:5433/db?sslmode=disable": "postgres://u:p@h:5433/db?sslmode=disable",
		"POSTGRESQL://h":                                                    "postgres://h/",
		"postgres://u:p@ss/w#r?d:%@h/db":                                    "postgres://u:p%40ss%2Fw%23r%3Fd%3A%25@h/db",
		"postgres://me@corp:a+b@[::1]:5,h2:6/my%20db":                       "postgres://me%40corp:a%2Bb@[::1]:5,h2:6/my%20db",
		"postgres:///db?host=/run/pg":                                       "postgres:///db?host=%2Frun%2Fpg",
		"postgres://h:5/db?user=me@corp&password=a@b":                       "postgres://me%40corp:a%40b@h:5/db",
		"jdbc:postgresql://h/db?currentSchema=q&stringtype=unspecified":     "postgres://h/db?search_path=q",
		"jdbc:postgresql://h/db?user=u&password=a+b%26&prepareThreshold=0":  "postgres://u:a%20b%26@h/db",
		"jdbc:postgresql://h/db?ssl=true":                                   "postgres://h/db?sslmode=verify-full",
		"jdbc:postgresql://h/db?ssl=true&sslmode=require":                   "postgres://h/db?sslmode=require",
		"jdbc:postgresql://h/db?ssl=true&sslfactory=a.NonValidatingFactory": "postgres://h/db?sslmode=require",
		"jdbc:aws-wrapper:postgresql://h/db?targetServerType=primary":       "postgres://h/db?target_session_attrs=read-write",
		"jdbc:postgresql:db":                                                "postgres://localhost/db",

		"mysql://u:p@h/db": "u:p@tcp(h:3306)/db?allowFallbackToPlaintext=true&tls=preferred",
		"mariadb://u@h:1/db?serverTimezone=UTC&sql_mode=ANSI&strict=true":           "u@tcp(h:1)/db?allowFallbackToPlaintext=true&tls=preferred&sql_mode=ANSI",
		"mysql://u@/db?socket=/run/my.sock&tls=false":                               "u@unix(/run/my.sock)/db?tls=false",
		"jdbc:mysql://h:3306/db?useSSL=false&serverTimezone=UTC&autoReconnect=true": "tcp(h:3306)/db?tls=false",
		"jdbc:mysql:///db?connectTimeout=2000&sslMode=REQUIRED":                     "tcp(localhost:3306)/db?timeout=2s&tls=skip-verify",
		"jdbc:mysql:replication://a:1,b:2/db?verifyServerCertificate=true":          "tcp(a:1)/db?tls=true",
		"jdbc:mysql://h/db?User=u&PASSWORD=p&verifyServerCertificate=yes":           "u:p@tcp(h:3306)/db?tls=true",
		"mysql://h/db?ssl=true":                                                  "tcp(h:3306)/db?tls=skip-verify",
		"jdbc:mariadb://h/db?user=u&password=a+b&useSSL=false":                   "u:a+b@tcp(h:3306)/db?tls=false",
		"jdbc:mariadb:sequential://a,b/db?user=u&password=p&sslMode=verify-full": "u:p@tcp(a:3306)/db?tls=true",

		"sqlite:/data/a?b.db":         "/data/a?b.db",
		"sqlite:///data/q.db":         "/data/q.db",
		"jdbc:sqlite:/data/q.db?a=on": "/data/q.db",
	} {
		u := mustParse(t, text)
		if got := u.DSN(); got != want {
			t.Errorf("%q gives %s, want %s", text, got, want)
		}
		if again := mustParse(t, u.Reveal()).DSN(); again != want {
			t.Errorf("%q comes back from Reveal as %s", text, again)
		}
	}
}

func TestErrorsNameTheCauseButNotThePassword(t *testing.T) {
	for text, cause := range map[string]string{
		"jdbc:h2:mem:test;PASSWORD=SECRET":                "h2 is not supported",
		"jdbc:oracle:thin:u/SECRET@h:1521:x":              "oracle is not supported",
		"u:SECRET@tcp(h)/db":                              "must start with",
		"host=h password=SECRET":                          "must start with",
		"postgres:u:SECRET@h":                             "write it as",
		"postgres://u:SECRET":                             "write it as",
		"postgres://u:SECRET@h:port/db":                   "write it as",
		"postgres://h/db?password=a&SECRET":               "write it as",
		"postgres://u:SECRET@h:70000/db":                  "port",
		"postgres://u:a@SECRET?b=c@h/db":                  "ambiguous",
		"postgres://u:SECRET%00@h/db":                     "NUL",
		"postgres://u:SECRET@h/db?sslmode=on":             "sslmode",
		"postgres://h?sslpassword=SECRET&sslmode=on":      "sslmode",
		"jdbc:postgresql://h/db&user=u&password=SECRET":   "put ? before",
		"jdbc:mysql://h/db?user=u;Password=SECRET":        "put ? before",
		"mysql://u@h/db?timeout=1s?password=SECRET":       "put ? before",
		"jdbc:mysq://u:SECRET@h/db":                       `did you mean "mysql:"?`,
		"mysql://u:SECRET@h/db?requireSSL=on":             "requireSSL must be true or false",
		"mysql://u:SECRET@h/db?sslMode=on":                "sslMode",
		"mysql://u:SECRET@h/db?timeout=soon":              "soon",
		"mysql://h/db?password=SECRET":                    "user name",
		"mysql://u:SECRET@h/db?ssl-ca=/no/such":           "no such file",
		"mysql://u:SECRET@h/db?ssl-cert=me.pem":           "client certificates",
		"mysql://u:SECRET@h/db?ssl-ca=url.go":             "no certificate",
		"mysql://u:SECRET@h/db?ssl-ca=a&sslMode=REQUIRED": "checks no certificate",
		"sqlite:":         "path",
		"sqlite::memory:": "path",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%s: got %v, want %q", text, err, cause)
		}
	}
}

func TestPrintingHidesThePassword(t *testing.T) {
	u := mustParse(t, "postgres://u:SECRET@h/db?sslpassword=SECRET")
	holder := struct {
		Public  URL
		private URL
	}{u, u}
	var out bytes.Buffer
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%d"} {
		fmt.Fprintf(&out, verb+verb+verb, u, &u, holder)
	}
	slog.New(slog.NewJSONHandler(&out, nil)).Info("", "url", u, "holder", holder)
	if text := out.String(); strings.Contains(text, "SECRET") || !strings.Contains(text, `"url":"postgres://u:xxxxx@h/db"`) {
		t.Error(text)
	}
}

func TestAnyPasswordReachesTheDriver(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		// The first set is safe to write raw. Only ? (with =) and % can make a URL mean something else.
		raw := rapid.StringMatching(`[a1@:/#&=+ ()\[\]é"'\\]{1,12}`).Draw(t, "raw")
		encoded := rapid.StringMatching(`[^\x00]{1,12}`).Draw(t, "encoded")
		for written, password := range map[string]string{raw: raw, escape(encoded): encoded} {
			pg, err := pgconn.ParseConfig(mustParse(t, "postgres://u:"+written+"@h:1/db").DSN())
			if err != nil || pg.Password != password || pg.Host != "h" || pg.Database != "db" {
				t.Fatalf("PostgreSQL: %+v, %v", pg, err)
			}
			my, err := mysql.ParseDSN(mustParse(t, "mysql://u:"+written+"@h:1/db").DSN())
			if err != nil || my.Passwd != password || my.Addr != "h:1" || my.DBName != "db" {
				t.Fatalf("MySQL: %+v, %v", my, err)
			}
		}
	})
}

func TestAddressAndVia(t *testing.T) {
	for text, want := range map[string]string{
		"postgres://u:p@[::1]:5,b:6/db":            "tcp [::1]:5",
		"postgres://u:p@/db?host=/run/pg&port=5":   "unix /run/pg/.s.PGSQL.5",
		"mysql://u:p@h/db":                         "tcp h:3306",
		"mysql://u:p@localhost/db?socket=/my.sock": "unix /my.sock",
	} {
		u := mustParse(t, text)
		via := u.Via("127.0.0.1:9")
		if network, address := via.Address(); network != "tcp" || address != "127.0.0.1:9" || !strings.Contains(via.Reveal(), "u:p@127.0.0.1:9/db") {
			t.Errorf("%s through a proxy is at %s %s", text, network, address)
		}
		if network, address := u.Address(); network+" "+address != want {
			t.Errorf("%s is at %s %s, want %s", text, network, address, want)
		}
	}
}

func TestOpenSQLite(t *testing.T) {
	path := filepath.Join(t.TempDir(), "odd ?#%41 名.db")
	db, err := mustParse(t, "sqlite:"+path).Open()
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	for pragma, want := range map[string]string{"journal_mode": "wal", "busy_timeout": "10000", "synchronous": "2", "foreign_keys": "1"} {
		var got string
		if err := db.QueryRow("PRAGMA " + pragma).Scan(&got); err != nil || got != want {
			t.Errorf("%s is %q, want %q (%v)", pragma, got, want, err)
		}
	}
	if _, err := os.Stat(path); err != nil {
		t.Error(err)
	}
}

func TestOpenGivesUpOnASilentServer(t *testing.T) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	for _, format := range []string{"postgres://u@%s/db?connect_timeout=1&sslmode=disable", "mysql://u@%s/db?timeout=100ms"} {
		db, err := mustParse(t, fmt.Sprintf(format, silent.Addr())).Open()
		if err != nil {
			t.Fatal(err)
		}
		if err := db.Ping(); err == nil || !strings.Contains(err.Error(), "deadline exceeded") {
			t.Errorf("%s: %v", format, err)
		}
		db.Close()
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"postgres://u:p@h:1,[::1]/db?a=b", "jdbc:mysql:x://h/db?useSSL=true", "mariadb://u@/d?socket=/s", "sqlite:/a"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		u, err := Parse(text)
		if err != nil || u.dialect == "sqlite" {
			return
		}
		if again := mustParse(t, u.Reveal()); again.DSN() != u.DSN() {
			t.Fatalf("%s comes back as %s", u.DSN(), again.DSN())
		}
	})
}
