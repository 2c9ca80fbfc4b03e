package testdb

import (
	"testing"
	"time"
)

// Eventually repeats check until it succeeds. After 20 s, it fails the test with the last error.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}
