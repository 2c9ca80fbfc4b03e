package dburl_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/internal/testdb"
	"github.com/qbench/qbench/schema"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parse(t *testing.T, text string) dburl.URL {
	t.Helper()
	u, err := dburl.Parse(text)
	must(t, err)
	return u
}

// client runs a query that has one value.
type client func(t *testing.T, u dburl.URL, query string) (string, error)

func goClient(t *testing.T, u dburl.URL, query string) (value string, err error) {
	db, err := parse(t, u.Reveal()).Open()
	must(t, err)
	defer db.Close()
	return value, db.QueryRow(query).Scan(&value)
}

func javaClient(classPath string, driver dburl.JavaDriver) client {
	return func(t *testing.T, u dburl.URL, query string) (string, error) {
		j, err := u.JDBC(t.Context(), driver, t.TempDir())
		must(t, err)
		if public := fmt.Sprint(j.URL, j.JVMOptions); strings.Contains(public, j.Properties["password"]) {
			t.Fatal("the password is in ", public)
		}
		java := exec.CommandContext(t.Context(), "java", append(j.JVMOptions, "-XX:TieredStopAtLevel=1", "-cp", classPath, "Connect", query)...)
		var complaints bytes.Buffer
		java.Stdin, java.Stderr = testdb.JavaInput(j), &complaints
		value, err := java.Output()
		if err != nil {
			err = fmt.Errorf("%w: %s", err, &complaints)
		}
		return string(value), err
	}
}

func TestTLSThroughAProxy(t *testing.T) {
	classPath := testdb.CompileJava(t, "testdata/Connect.java")
	stranger := filepath.Join(t.TempDir(), "stranger.pem")
	must(t, os.WriteFile(stranger, testdb.NewCertificates(t).Authority, 0o600))
	for _, kind := range []string{"postgres", "mysql", "mariadb"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			m := testdb.StartManaged(t, kind)
			clients := map[string]client{"go": goClient, "java": javaClient(classPath, testdb.DebianDrivers[m.URL.Dialect()])}
			// Debian has neither MySQL's own driver nor version 3 of MariaDB's.
			for variable, driver := range map[string]dburl.JavaDriver{"QBENCH_TEST_MYSQL_JAR": dburl.MySQLDriver, "QBENCH_TEST_MARIADB_JAR": dburl.MariaDBDriver} {
				if jar := os.Getenv(variable); jar != "" && m.URL.Dialect() == schema.MySQL {
					clients[filepath.Base(jar)] = javaClient(jar+":"+classPath, driver)
				}
			}
			for name, connect := range clients {
				t.Run(name, func(t *testing.T) { checkTLS(t, m, stranger, connect) })
			}
		})
	}
}

func checkTLS(t *testing.T, m testdb.Managed, strangerCA string, connect client) {
	full, issuer, plain := "sslmode=verify-full&sslrootcert=", "sslmode=verify-ca&sslrootcert=", "sslmode=disable"
	setting, query := "&lock_timeout=17%20s", "SELECT extract(epoch FROM current_setting('lock_timeout')::interval)::int"
	if m.URL.Dialect() == schema.MySQL {
		setting, query = "&lock_wait_timeout=17", "SELECT @@lock_wait_timeout"
	}
	account, _, _ := strings.Cut(m.URL.Reveal(), "@")
	_, address := m.URL.Address()
	// The server's own address stands for the proxy's: its certificate does not name it.
	proxy := strings.Replace(address, "localhost", "127.0.0.1", 1)
	at := func(host, options string) dburl.URL {
		return parse(t, account+"@"+host+"/"+m.URL.Database()+"?"+options+setting)
	}
	for name, c := range map[string]struct {
		url     dburl.URL
		refusal []string
	}{
		"directly":                {url: at(address, full+m.CAFile)},
		"by proxy":                {url: at(testdb.ManagedHost, full+m.CAFile).Via(proxy)},
		"issuer only":             {url: at("other.test", issuer+m.CAFile).Via(proxy)},
		"default mode":            {url: at(proxy, "")},
		"wrong name":              {at("other.test", full+m.CAFile).Via(proxy), []string{"other.test"}},
		"wrong authority":         {at(testdb.ManagedHost, full+strangerCA).Via(proxy), []string{"unknown authority", "PKIX"}},
		"issuer, wrong authority": {at(testdb.ManagedHost, issuer+strangerCA).Via(proxy), []string{"unknown authority", "PKIX"}},
		"no TLS":                  {at(proxy, plain), []string{"no encryption", "insecure transport", "Access denied"}},
	} {
		value, err := connect(t, c.url, query)
		expected := c.refusal == nil && err == nil && value == "17"
		for _, words := range c.refusal {
			expected = expected || err != nil && strings.Contains(err.Error(), words)
		}
		if !expected {
			t.Errorf("%s: got %q, %v; want refusal %q", name, value, err, c.refusal)
		}
	}
}

func TestJDBC(t *testing.T) {
	for _, c := range []struct {
		url    string
		driver dburl.JavaDriver
		want   string
	}{
		{"jdbc:postgresql://a,b:6/my%20db?user=u&password=p&currentSchema=q&targetServerType=primary&ssl=true", dburl.PostgresDriver,
			"{jdbc:postgresql://a:5432,b:6/my%20db map[connectTimeout:5 currentSchema:q password:p " +
				"sslfactory:org.postgresql.ssl.DefaultJavaSSLFactory sslmode:verify-full targetServerType:primary user:u] []}"},
		{"mysql://u:p@h/db?tls=true", dburl.MySQLDriver,
			"{jdbc:mysql://h:3306/db?disableMariaDbDriver=true map[allowPublicKeyRetrieval:false connectTimeout:5000 password:p sslMode:VERIFY_IDENTITY user:u] []}"},
		{"jdbc:mariadb://h/db?user=u&useSsl=true", dburl.MariaDBDriver, "sslMode:verify-full useSsl:true"},
		{"jdbc:mariadb://h/db?user=u&useSsl=true&trustServerCertificate=true", dburl.MariaDBDriver, "sslMode:trust trustServerCertificate:true"},
		{"postgres://u@h/db?channel_binding=require", dburl.PostgresDriver, "ignore channel_binding"},
		{"postgres:///db?host=/run/pg", dburl.PostgresDriver, "Unix socket"},
		{"mysql://u@/db?socket=/my.sock", dburl.MariaDBDriver, "Unix socket"},
		{"mysql://u@h/db", dburl.PostgresDriver, "not a driver for it"},
		{"sqlite:/a.db", dburl.PostgresDriver, "use PostgreSQL"},
	} {
		if got := fmt.Sprint(parse(t, c.url).JDBC(t.Context(), c.driver, t.TempDir())); !strings.Contains(got, c.want) {
			t.Errorf("%s gives %s, want %s", c.url, got, c.want)
		}
	}
	_, err := parse(t, "postgres://u@127.0.0.2/db?sslmode=verify-full").Via("127.0.0.1:9").JDBC(t.Context(), dburl.PostgresDriver, t.TempDir())
	if err == nil || !strings.Contains(err.Error(), "not the address 127.0.0.2") {
		t.Errorf("a check that Java cannot make gives %v", err)
	}
}

func TestViaKeepsThePasswordOfAFile(t *testing.T) {
	file := filepath.Join(t.TempDir(), "pgpass")
	must(t, os.WriteFile(file, []byte("h:5432:db:u:found\n"), 0o600))
	t.Setenv("PGPASSFILE", file)
	if text := parse(t, "postgres://u@h/db").Via("127.0.0.1:9").Reveal(); !strings.Contains(text, "u:found@") {
		t.Error(text)
	}
}

func TestJavaReadsTheTrustStore(t *testing.T) {
	keytool, err := exec.LookPath("keytool")
	testdb.Need(t, "a JDK", err)
	bundle := filepath.Join(t.TempDir(), "bundle.pem")
	must(t, os.WriteFile(bundle, append(testdb.NewCertificates(t).Authority, testdb.NewCertificates(t).Authority...), 0o600))
	j, err := parse(t, "mysql://u@h/db?ssl-ca="+bundle).JDBC(t.Context(), dburl.MySQLDriver, t.TempDir())
	must(t, err)
	listing, err := exec.Command(keytool, "-list", "-keystore", strings.TrimPrefix(j.Properties["trustCertificateKeyStoreUrl"], "file://"),
		"-storetype", j.Properties["trustCertificateKeyStoreType"], "-storepass", j.Properties["trustCertificateKeyStorePassword"]).CombinedOutput()
	if err != nil || bytes.Count(listing, []byte("trustedCertEntry")) != 2 {
		t.Errorf("%v: %s", err, listing)
	}
}
