package runner

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/qbench/qbench/chaos"
	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/scenarios/result"
	"github.com/qbench/qbench/schema"
)

// environment records the conditions of the run.
func (r *run) environment(ctx context.Context) (result.Environment, error) {
	database, err := r.server.Describe(ctx)
	c := r.scenario.Cluster
	env := result.Environment{
		Version: r.Version, Started: time.Now().UTC().Format(time.RFC3339), Machine: machine(), Database: database,
		Settings: []result.Setting{
			{Name: "nodes", Value: strconv.Itoa(c.Nodes)},
			{Name: "lease", Value: c.Lease.String()}, {Name: "misfire_threshold", Value: c.MisfireThreshold.String()},
		},
	}
	for _, name := range slices.Sorted(maps.Keys(r.scenario.Database)) {
		env.Settings = append(env.Settings, result.Setting{Name: "database." + name, Value: r.scenario.Database[name]})
	}
	return env, err
}

var processorModel = regexp.MustCompile(`(?m)^model name\s*: (.+)$`)

func machine() string {
	text := fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0))
	info, _ := os.ReadFile("/proc/cpuinfo") // Only Linux has it.
	if model := processorModel.FindSubmatch(info); model != nil {
		text += ", " + string(model[1])
	}
	return text
}

// unsupported says why the scenario cannot run on this engine or database.
func (r *run) unsupported(ctx context.Context) error {
	if err := r.engine.Profile().Unsupported(r.scenario); err != nil {
		return err
	}
	if len(r.scenario.Database) > 0 && (!r.server.Throwaway() || r.server.Kind() == server.SQLite) {
		return errors.New("its database settings need a throwaway PostgreSQL, MySQL or MariaDB server")
	}
	url := r.server.URL()
	network, _ := url.Address()
	capabilities := chaos.Capabilities{
		Dialect: url.Dialect(), Throwaway: r.server.Throwaway(), TCP: network == "tcp", Encrypted: r.encrypted(ctx),
		MariaDB: r.server.Kind() == server.MariaDB, CanCrash: r.server.CanCrash() == nil, CanStepClock: r.server.CanStepClock() == nil,
	}
	for _, fault := range r.scenario.Faults {
		if err := chaos.Unsupported(fault, capabilities); err != nil {
			return err
		}
	}
	return nil
}

// encrypted says whether connections by the server's URL use TLS. In doubt, they do.
func (r *run) encrypted(ctx context.Context) bool {
	encrypted := true
	switch r.server.URL().Dialect() {
	case schema.Postgres:
		_ = r.db.QueryRowContext(ctx, "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()").Scan(&encrypted)
	case schema.MySQL:
		var name, cipher string
		encrypted = r.db.QueryRowContext(ctx, "SHOW SESSION STATUS LIKE 'Ssl_cipher'").Scan(&name, &cipher) != nil || cipher != ""
	case schema.SQLite:
	}
	return encrypted
}
