package dburl

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

var targetServerTypes = map[string]string{
	"read-write": "primary", "primary": "primary", "read-only": "secondary", "standby": "secondary", "prefer-standby": "preferSecondary",
}

// postgresJDBC starts from what pgx made of the URL, which includes PG* variables and the password file.
func (u URL) postgresJDBC(folder string) (j JDBC, err error) {
	pool, err := u.PostgresConfig()
	if err != nil {
		return j, err
	}
	config, options := pool.ConnConfig, u.options()
	if config.ChannelBinding == "require" || config.RequireAuth != "" {
		return j, errors.New("most versions of the JDBC driver ignore channel_binding and require_auth: remove them, and use sslmode=verify-full")
	}
	setting := func(key, variable string) string { return cmp.Or(options[key], os.Getenv(variable)) }
	mode := sslMode(config)
	j.Properties = map[string]string{
		"user": config.User, "password": config.Password,
		"currentSchema":    take(config.RuntimeParams, "search_path"),
		"ApplicationName":  take(config.RuntimeParams, "application_name"),
		"connectTimeout":   strconv.Itoa(int(cmp.Or(config.ConnectTimeout, connectTimeout).Seconds())),
		"targetServerType": targetServerTypes[setting("target_session_attrs", "PGTARGETSESSIONATTRS")],
		"sslmode":          mode,
		"sslrootcert":      setting("sslrootcert", "PGSSLROOTCERT"),
		"sslcert":          setting("sslcert", "PGSSLCERT"),
		"sslkey":           setting("sslkey", "PGSSLKEY"),
		"sslpassword":      setting("sslpassword", "PGSSLPASSWORD"),
		"sslNegotiation":   config.SSLNegotiation,
	}
	j.Properties["options"] = startupOptions(config.RuntimeParams)
	if strings.HasPrefix(mode, "verify") && (config.TLSConfig.RootCAs == nil || j.Properties["sslrootcert"] == "system") {
		j.Properties["sslrootcert"], j.Properties["sslfactory"] = "", "org.postgresql.ssl.DefaultJavaSSLFactory"
	}

	var addresses []string
	for _, attempt := range attempts(config) {
		network, address := pgconn.NetworkAddress(attempt.Host, attempt.Port)
		if network != "tcp" {
			return j, errUnixSocket
		}
		addresses = append(addresses, address)
	}
	addresses = slices.Compact(addresses)
	addresses[0], j.JVMOptions, err = u.disguise(addresses[0], mode == "verify-full", folder)
	j.URL = "jdbc:postgresql://" + strings.Join(addresses, ",") + "/" + escape(config.Database)
	return j, err
}

// sslMode names the mode in effect, which is not always the one written: a CA file turns require into verify-ca.
func sslMode(config *pgx.ConnConfig) string {
	mixed := slices.ContainsFunc(config.Fallbacks, func(next *pgconn.FallbackConfig) bool {
		return (next.TLSConfig == nil) != (config.TLSConfig == nil)
	})
	switch first := config.TLSConfig; {
	case first == nil && mixed:
		return "allow"
	case first == nil:
		return "disable"
	case !first.InsecureSkipVerify:
		return "verify-full"
	case first.VerifyPeerCertificate != nil || first.VerifyConnection != nil:
		return "verify-ca"
	case mixed:
		return "prefer"
	}
	return "require"
}

// startupOptions puts server parameters into the one option through which the Java driver passes them on.
func startupOptions(parameters map[string]string) string {
	text := take(parameters, "options")
	escaped := strings.NewReplacer(`\`, `\\`, " ", `\ `)
	for _, name := range slices.Sorted(maps.Keys(parameters)) {
		text += " -c " + name + "=" + escaped.Replace(parameters[name])
	}
	return strings.TrimPrefix(text, " ")
}
