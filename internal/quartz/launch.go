package quartz

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/qbench/qbench/chaos"
	"github.com/qbench/qbench/internal/cluster"
	"github.com/qbench/qbench/internal/dburl"
	"github.com/qbench/qbench/internal/faketime"
	"github.com/qbench/qbench/internal/node"
	"github.com/qbench/qbench/scenarios"
	"github.com/qbench/qbench/schema"
)

const (
	postgresDelegate = "org.quartz.impl.jdbcjobstore.PostgreSQLDelegate"
	dataSource       = "qbench"
)

// jvmOptions keep the JVM's own messages out of the journal, and its files out of /tmp. The others quiet the logs.
var jvmOptions = []string{
	"-XX:+IgnoreUnrecognizedVMOptions", "-XX:+DisplayVMOutputToStderr", "-Xlog:disable", "-Xlog:all=warning:stderr", "-XX:-UsePerfData",
	"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-Dcom.mchange.v2.log.MLog=com.mchange.v2.log.FallbackMLog",
	"-Dcom.mchange.v2.log.FallbackMLog.DEFAULT_CUTOFF_LEVEL=WARNING",
}

// Check says why Quartz cannot run on a database at all.
func (e *Engine) Check(url dburl.URL) error {
	if url.Dialect() == schema.SQLite {
		return errors.New("the quartz engine needs PostgreSQL, MySQL or MariaDB, not SQLite: give --db, or install the servers (make setup)")
	}
	if e.ownConfig && url.Dialect() == schema.Postgres && e.config.Properties[delegateKey] != postgresDelegate {
		return fmt.Errorf("on PostgreSQL Quartz needs %s=%s, which --quartz-config does not set: set it, or give --db for the database that the files are for",
			delegateKey, postgresDelegate)
	}
	_, err := e.driverFor(url)
	return err
}

// driverFor prefers a driver of the user's class path to Debian's.
func (e *Engine) driverFor(url dburl.URL) (dburl.JavaDriver, error) {
	drivers := url.JavaDrivers()
	for _, jar := range e.install.classpath {
		for _, driver := range drivers {
			if (classpath{jar}).holder(string(driver)) != nil {
				return driver, nil
			}
		}
	}
	debianPackage := map[schema.Dialect]string{schema.Postgres: "libpostgresql-jdbc-java", schema.MySQL: "libmariadb-java"}[url.Dialect()]
	return "", e.install.require(string(drivers[len(drivers)-1]), debianPackage)
}

// Launcher says how to start a node. It keeps files in folder, and may connect, so it must precede any fault.
func (e *Engine) Launcher(ctx context.Context, s *scenarios.Scenario, config node.Config, folder string) (cluster.Launcher, error) {
	url, err := dburl.Parse(config.URL)
	if err != nil {
		return nil, err
	}
	driver, err := e.driverFor(url)
	if err != nil {
		return nil, err
	}
	jdbc, err := url.JDBC(ctx, driver, folder)
	if err != nil {
		return nil, err
	}
	launch := cluster.Launch{
		Command:   slices.Concat([]string{e.install.java}, jvmOptions, jdbc.JVMOptions, []string{"-cp", e.install.classpath.String(), "qbench.Node"}),
		Configure: e.configure(s.Cluster, config, url.Dialect(), driver, jdbc),
	}
	// The library slows every reading of a clock, so it is loaded only where it is needed.
	offsetFile := filepath.Join(folder, fmt.Sprint("clock-", config.Node))
	if slices.ContainsFunc(s.Faults, func(f chaos.Spec) bool {
		return f.Fault == "skew" && (f.Node == chaos.AllNodes || int(f.Node) == config.Node)
	}) {
		library, err := faketime.Find()
		if err != nil {
			return nil, err
		}
		launch.Env = library.Environment(offsetFile)
	}
	return func() (cluster.Launch, error) {
		// Quartz's own rule is the host's name and the time, which nodes on one machine could share.
		if e.config.Properties[idKey] == "AUTO" && e.flag(clusteredKey) {
			launch.Configure.Args.Set("quartz."+idKey, fmt.Sprint("node", config.Node, "-", time.Now().UnixMilli()))
		}
		return launch, os.WriteFile(offsetFile, []byte(faketime.Offset(0)), 0o600)
	}, nil
}

// configure returns the node's first command, which alone holds the password.
func (e *Engine) configure(c scenarios.Cluster, config node.Config, dialect schema.Dialect, driver dburl.JavaDriver, jdbc dburl.JDBC) node.Command {
	pool := e.config.Pool
	command := node.NewCommand(node.Configure,
		"jdbc_driver", string(driver), "jdbc_url", jdbc.URL, "isolation", pool.Isolation, "pool", strconv.Itoa(pool.Size))
	add := func(prefix string, values map[string]string) {
		for name, value := range values {
			command.Args.Set(prefix+name, value)
		}
	}
	timeoutUnit := time.Millisecond
	properties := e.properties(c)
	if dialect == schema.Postgres {
		properties[delegateKey], timeoutUnit = cmp.Or(properties[delegateKey], postgresDelegate), time.Second
	}
	maps.Copy(properties, map[string]string{
		nameKey: config.Cluster, "org.quartz.jobStore.class": "qbench.JournalStore",
		"org.quartz.jobStore.tablePrefix": config.Prefix, "org.quartz.jobStore.dataSource": dataSource,
	})
	add("quartz.", properties)
	const source = "quartz.org.quartz.dataSource." + dataSource + "."
	add(source, pool.Properties)
	add(source, map[string]string{"driver": "qbench.Connector", "URL": "jdbc:qbench:"})
	add("jdbc.", jdbc.Properties)
	for name, timeout := range map[string]time.Duration{"connectTimeout": pool.ConnectTimeout, "socketTimeout": pool.SocketTimeout} {
		if timeout > 0 {
			command.Args.Set("jdbc."+name, strconv.FormatInt(int64((timeout+timeoutUnit-1)/timeoutUnit), 10))
		}
	}
	return command
}
