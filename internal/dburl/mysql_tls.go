package dburl

import (
	"cmp"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// The values of the tls option. All but tlsVerifyCA are the Go driver's own.
const (
	tlsOff        = "false"
	tlsPreferred  = "preferred"
	tlsUnverified = "skip-verify"
	tlsVerifyCA   = "verify-ca"
	tlsVerifyFull = "true"
)

// caFile is the option that names a PEM file of trusted authorities, as it is for the mysql client.
const caFile = "ssl-ca"

// tlsModes maps the modes of the Go driver, and of MySQL's and MariaDB's Java drivers, to those values.
var tlsModes = map[string]string{
	"false": tlsOff, "0": tlsOff, "disabled": tlsOff, "disable": tlsOff,
	"preferred":   tlsPreferred,
	"skip-verify": tlsUnverified, "required": tlsUnverified, "trust": tlsUnverified,
	"verify-ca": tlsVerifyCA,
	"true":      tlsVerifyFull, "1": tlsVerifyFull, "verify-identity": tlsVerifyFull, "verify-full": tlsVerifyFull,
}

// A switch with a value that is not understood must not pass for one that is off.
var (
	tlsSwitches  = []string{"ssl", "useSSL", "useSsl", "requireSSL", "verifyServerCertificate", "trustServerCertificate", "disableSslHostnameVerification"}
	switchValues = map[string]string{"true": "true", "yes": "true", "1": "true", "false": "false", "no": "false", "0": "false"}
)

func verifies(mode string) bool { return mode == tlsVerifyCA || mode == tlsVerifyFull }

// takeTLS removes every spelling of the TLS options, and returns ours.
func takeTLS(given map[string]string, mariadb bool) (map[string]string, error) {
	ca := cmp.Or(take(given, caFile), take(given, "serverSslCert"), take(given, "sslrootcert"))
	if cmp.Or(given["ssl-cert"], given["ssl-key"], given["sslcert"], given["sslkey"]) != "" {
		return nil, errors.New("client certificates are supported only on PostgreSQL")
	}
	for _, key := range tlsSwitches {
		if value, found := given[key]; found {
			if given[key] = switchValues[strings.ToLower(value)]; given[key] == "" {
				return nil, fmt.Errorf("%s must be true or false", key)
			}
		}
	}
	mode, known := tlsModes[takeTLSMode(given, mariadb, ca != "")]
	switch {
	case !known:
		return nil, errors.New("sslMode must be DISABLED, PREFERRED, REQUIRED, VERIFY_CA or VERIFY_IDENTITY, " +
			"and tls must be false, preferred, skip-verify, verify-ca or true")
	case ca == "":
		return map[string]string{"tls": mode}, nil
	case !verifies(mode):
		return nil, errors.New("it names a CA file, but its TLS mode checks no certificate: use sslMode=VERIFY_IDENTITY or VERIFY_CA")
	}
	ca, err := filepath.Abs(ca)
	return map[string]string{"tls": mode, caFile: ca}, err
}

func takeTLSMode(given map[string]string, mariadb, hasCA bool) string {
	flag := func(key string) string { return strings.ToLower(take(given, key)) }
	mode := cmp.Or(flag("tls"), flag("sslMode"), flag("ssl-mode"), flag("sslmode"))
	use, require, verify := cmp.Or(flag("useSSL"), flag("useSsl"), flag("ssl")), flag("requireSSL"), flag("verifyServerCertificate")
	trustAny, anyName := flag("trustServerCertificate") == "true", flag("disableSslHostnameVerification") == "true"
	// Given only useSSL, MariaDB's driver checks the certificate and MySQL's does not.
	checks := verify == "true" || hasCA || mariadb && use == "true" && verify != "false"
	switch {
	case mode != "":
		return strings.ReplaceAll(mode, "_", "-")
	case use == "false":
		return tlsOff
	case checks && !trustAny && anyName:
		return tlsVerifyCA
	case checks && !trustAny:
		return tlsVerifyFull
	case checks || use == "true" || require == "true":
		return tlsUnverified
	}
	return tlsPreferred
}

// registerTLS gives the driver the settings that a DSN cannot spell, and puts their name in the options.
func (u URL) registerTLS(options map[string]string) error {
	mode, ca := options["tls"], options[caFile]
	if !verifies(mode) || mode == tlsVerifyFull && ca == "" && options[tlsHost] == "" {
		return nil
	}
	_, address := u.Address()
	host, _, _ := net.SplitHostPort(address)
	host = cmp.Or(options[tlsHost], host, "localhost")
	options["tls"] = fmt.Sprintf("qbench-%x", sha256.Sum256(fmt.Append(nil, []string{mode, host, ca})))
	return mysql.RegisterTLSConfig(options["tls"], &tls.Config{
		ServerName: host,
		// The standard check cannot leave the name out, so verifyServer takes its place.
		InsecureSkipVerify: true,
		VerifyConnection:   func(state tls.ConnectionState) error { return verifyServer(state.PeerCertificates, mode, host, ca) },
	})
}

func verifyServer(chain []*x509.Certificate, mode, host, ca string) error {
	check := x509.VerifyOptions{Intermediates: poolOf(chain[1:])}
	if mode == tlsVerifyFull {
		check.DNSName = host
	}
	if ca != "" {
		roots, err := readAuthorities(ca)
		if err != nil {
			return err
		}
		check.Roots = poolOf(roots)
	}
	_, err := chain[0].Verify(check)
	return err
}

func poolOf(certificates []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool
}

func readAuthorities(path string) ([]*x509.Certificate, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the CA file: %w", err)
	}
	var der []byte
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			der = append(der, block.Bytes...)
		}
	}
	authorities, err := x509.ParseCertificates(der)
	if err == nil && len(authorities) == 0 {
		err = errors.New("it holds no certificate in PEM form")
	}
	if err != nil {
		return nil, fmt.Errorf("read the CA file %q: %w", path, err)
	}
	return authorities, nil
}
