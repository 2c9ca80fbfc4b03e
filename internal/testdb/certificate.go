package testdb

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"testing"
	"time"
)

// ManagedHost is a second name in a managed server's certificate. It does not resolve, so it is of use only
// in a URL that goes on through Via.
const ManagedHost = "db.qbench.test"

// Certificates are a new authority and a server's certificate from it, in PEM form.
type Certificates struct{ Authority, Server, ServerKey []byte }

// NewCertificates certifies localhost and ManagedHost. It leaves addresses out, so that a client which
// checks a proxy's address in place of the server's name is refused.
func NewCertificates(t testing.TB) Certificates {
	t.Helper()
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "qbench test authority"}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	server := &x509.Certificate{
		Subject: pkix.Name{CommonName: "qbench test server"}, DNSNames: []string{"localhost", ManagedHost},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	authorityKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	serverKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	issue := func(subject *x509.Certificate, key *ecdsa.PrivateKey) []byte {
		subject.NotBefore, subject.NotAfter = time.Now().Add(-24*time.Hour), time.Now().Add(24*time.Hour)
		der, err := x509.CreateCertificate(rand.Reader, subject, authority, key.Public(), authorityKey)
		must(t, err)
		return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
	}
	key, err := x509.MarshalPKCS8PrivateKey(serverKey)
	must(t, err)
	return Certificates{issue(authority, authorityKey), issue(server, serverKey), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
