package dburl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"

	"github.com/qbench/qbench/schema"
)

// JavaDriver is the class name of a JDBC driver.
type JavaDriver string

// The supported drivers. Each of the last two serves both MySQL and MariaDB.
const (
	PostgresDriver JavaDriver = "org.postgresql.Driver"
	MySQLDriver    JavaDriver = "com.mysql.cj.jdbc.Driver"
	MariaDBDriver  JavaDriver = "org.mariadb.jdbc.Driver"
)

// JavaDrivers returns the drivers that can reach the database, the preferred one first. SQLite has none.
func (u URL) JavaDrivers() []JavaDriver {
	return map[schema.Dialect][]JavaDriver{schema.Postgres: {PostgresDriver}, schema.MySQL: {MySQLDriver, MariaDBDriver}}[u.dialect]
}

// JDBC is what a JVM needs to connect as Open does.
type JDBC struct {
	// URL holds no secret.
	URL string
	// Properties include the password, so they travel by pipe and are never printed.
	Properties map[string]string
	// JVMOptions hold no secret.
	JVMOptions []string
}

var errUnixSocket = errors.New("a JDBC driver cannot use a Unix socket: give a host and port")

// JDBC translates the URL for a Java driver. It fails rather than verify less than the URL asks.
//
// The Java side needs no code for TLS or for a URL from Via. It must put JVMOptions on the command line of
// java (9 or later), and hand URL and all of Properties to the driver, as DriverManager.getConnection(url,
// properties) does. The files that they name, a hosts file that leads the server's name to the proxy and
// a trust store, are written to folder, which must outlast the JVM.
//
// MariaDB's driver has no mode for "TLS if the server offers it". For such a URL JDBC connects once to find
// out, so call it before any fault.
func (u URL) JDBC(ctx context.Context, driver JavaDriver, folder string) (j JDBC, err error) {
	if folder, err = filepath.Abs(folder); err != nil {
		return JDBC{}, err
	}
	switch {
	case u.dialect == schema.Postgres && driver == PostgresDriver:
		j, err = u.postgresJDBC(folder)
	case u.dialect == schema.MySQL && (driver == MySQLDriver || driver == MariaDBDriver):
		j, err = u.mysqlJDBC(ctx, driver, folder)
	case u.dialect == schema.SQLite:
		err = errors.New("use PostgreSQL, MySQL or MariaDB")
	default:
		err = fmt.Errorf("%s is not a driver for it", driver)
	}
	if err != nil {
		return JDBC{}, fmt.Errorf("connect Java to %s: %w", u, err)
	}
	maps.DeleteFunc(j.Properties, func(_, value string) bool { return value == "" })
	return j, nil
}

// disguise returns the address under which a JVM must know the proxy of a URL from Via, so that its driver
// sees the server's name. Any other URL's address stays as it is.
func (u URL) disguise(address string, checksName bool, folder string) (javaAddress string, jvmOptions []string, err error) {
	name := u.options()[tlsHost]
	proxy, port, _ := net.SplitHostPort(address)
	byAddress := net.ParseIP(name) != nil
	switch {
	case name == "" || name == proxy || byAddress && !checksName:
		return address, nil, nil
	case byAddress:
		return "", nil, fmt.Errorf("through a proxy, Java can verify a host name but not the address %s: put the server's name in the URL", name)
	}
	// The file replaces every other source of names, and Quartz looks the machine's own up for an instance id.
	machine, _ := os.Hostname()
	path, err := writeIn(folder, "hosts-*", fmt.Appendf(nil, "%s %s\n127.0.0.1 localhost %s\n", proxy, name, cmp.Or(machine, "localhost")))
	return net.JoinHostPort(name, port), []string{"-Djdk.net.hosts.file=" + path}, err
}

// writeIn makes a new file, so that nodes can share a folder.
func writeIn(folder, pattern string, content []byte) (path string, err error) {
	file, err := os.CreateTemp(folder, pattern)
	if err != nil {
		return "", err
	}
	_, err = file.Write(content)
	return file.Name(), errors.Join(err, file.Close())
}
