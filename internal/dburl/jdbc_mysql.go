package dburl

import (
	"cmp"
	"context"
	"crypto/sha1"
	"encoding/binary"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// javaTLSModes holds each driver's sslMode for a value of the tls option.
var javaTLSModes = map[JavaDriver]map[string]string{
	MySQLDriver:   {tlsOff: "DISABLED", tlsPreferred: "PREFERRED", tlsUnverified: "REQUIRED", tlsVerifyCA: "VERIFY_CA", tlsVerifyFull: "VERIFY_IDENTITY"},
	MariaDBDriver: {tlsOff: "disable", tlsUnverified: "trust", tlsVerifyCA: "verify-ca", tlsVerifyFull: "verify-full"},
}

func (u URL) mysqlJDBC(ctx context.Context, driver JavaDriver, folder string) (j JDBC, err error) {
	config, err := u.mysqlConfig()
	if err != nil {
		return j, err
	}
	if config.Net != "tcp" {
		return j, errUnixSocket
	}
	mode, ca := u.options()["tls"], u.options()[caFile]
	if mode == tlsPreferred && driver == MariaDBDriver {
		if mode, err = u.offeredTLS(ctx); err != nil {
			return j, err
		}
	}
	var variables []string
	for _, name := range slices.Sorted(maps.Keys(config.Params)) {
		variables = append(variables, name+"="+config.Params[name])
	}
	j.Properties = map[string]string{
		"user": config.User, "password": config.Passwd,
		"connectTimeout":   fmt.Sprint(cmp.Or(config.Timeout, connectTimeout).Milliseconds()),
		"sessionVariables": strings.Join(variables, ","),
		"sslMode":          javaTLSModes[driver][mode],
		// Without TLS, MySQL 8 takes a password only under its RSA key, which the Go driver also asks for.
		"allowPublicKeyRetrieval": strconv.FormatBool(!verifies(mode)),
	}
	// MySQL's driver decodes the name of the database, and MariaDB's does not. Without the option, version 2 of
	// MariaDB's would claim the URL too, and ignore its TLS settings.
	scheme, database := "jdbc:mysql://", escape(u.database)+"?disableMariaDbDriver=true"
	if driver == MariaDBDriver {
		scheme, database = "jdbc:mariadb://", u.database
		addMariaDBTLS(j.Properties, mode, ca)
	} else if ca != "" {
		if err := addTrustStore(j.Properties, ca, folder); err != nil {
			return j, err
		}
	}
	address, jvmOptions, err := u.disguise(config.Addr, mode == tlsVerifyFull, folder)
	j.URL, j.JVMOptions = scheme+address+"/"+database, jvmOptions
	return j, err
}

// offeredTLS settles what tlsPreferred comes to on this server.
func (u URL) offeredTLS(ctx context.Context) (string, error) {
	db, err := u.Open()
	if err != nil {
		return "", err
	}
	defer db.Close()
	var name, cipher string
	err = db.QueryRowContext(ctx, "SHOW SESSION STATUS LIKE 'Ssl_cipher'").Scan(&name, &cipher)
	if cipher == "" {
		return tlsOff, err
	}
	return tlsUnverified, err
}

// addMariaDBTLS also spells the mode for version 2 of the driver, which does not know sslMode.
func addMariaDBTLS(properties map[string]string, mode, ca string) {
	properties["serverSslCert"] = ca
	for key, on := range map[string]bool{
		"useSsl": mode != tlsOff, "trustServerCertificate": mode == tlsUnverified, "disableSslHostnameVerification": mode == tlsVerifyCA,
	} {
		if on {
			properties[key] = "true"
		}
	}
}

// addTrustStore converts a PEM file to a JKS store, since MySQL's driver reads no PEM.
func addTrustStore(properties map[string]string, ca, folder string) error {
	// The store holds only public certificates, so its password protects nothing.
	const password, magic, version, trustedEntry = "qbench", 0xFEEDFEED, 2, 2
	authorities, err := readAuthorities(ca)
	if err != nil {
		return err
	}
	var store []byte
	number := func(n uint32) { store = binary.BigEndian.AppendUint32(store, n) }
	text := func(s string) { store = append(binary.BigEndian.AppendUint16(store, uint16(len(s))), s...) }
	number(magic)
	number(version)
	number(uint32(len(authorities)))
	for i, authority := range authorities {
		number(trustedEntry)
		text(strconv.Itoa(i))
		store = binary.BigEndian.AppendUint64(store, 0) // the entry's date
		text("X.509")
		number(uint32(len(authority.Raw)))
		store = append(store, authority.Raw...)
	}
	var utf16Password []byte
	for _, c := range []byte(password) {
		utf16Password = append(utf16Password, 0, c)
	}
	digest := sha1.Sum(slices.Concat(utf16Password, []byte("Mighty Aphrodite"), store)) // The format fixes these words.
	path, err := writeIn(folder, "trust-*.jks", append(store, digest[:]...))
	properties["trustCertificateKeyStoreUrl"] = (&url.URL{Scheme: "file", Path: path}).String()
	properties["trustCertificateKeyStoreType"], properties["trustCertificateKeyStorePassword"] = "JKS", password
	return err
}
