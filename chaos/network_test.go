package chaos

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/qbench/qbench/internal/journal"
	"github.com/qbench/qbench/internal/server"
	"github.com/qbench/qbench/internal/testdb"
)

// wire is a Network of two nodes before a listener of the test's.
type wire struct {
	*Network
	listener net.Listener
}

func newWire(t *testing.T) wire {
	t.Helper()
	running := goleak.IgnoreCurrent()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	network, err := NewNetwork(listener.Addr().String(), 2)
	must(t, err)
	t.Cleanup(func() {
		network.Close()
		listener.Close()
		goleak.VerifyNone(t, running)
	})
	return wire{network, listener}
}

func (w wire) connect(t *testing.T, node int) (client, upstream net.Conn) {
	t.Helper()
	client, err := net.Dial("tcp", w.Address(node))
	must(t, err)
	upstream, err = w.listener.Accept()
	must(t, err)
	t.Cleanup(func() { client.Close(); upstream.Close() })
	return client, upstream
}

// place disturbs node 1.
func (w wire) place(d disturbance) (lift func() traffic) {
	w.lines[0].add(&d)
	return func() traffic { return w.lines[0].remove(&d) }
}

// pass sends bytes from one end to the other, and returns how long they took.
func pass(t *testing.T, from, to net.Conn, size int) time.Duration {
	t.Helper()
	began := journal.Now()
	sent := bytes.Repeat([]byte("0123456789"), size/10)
	go func() { _, _ = from.Write(sent) }()
	expect(t, to, string(sent))
	return journal.Now() - began
}

func expect(t *testing.T, conn net.Conn, want string) {
	t.Helper()
	must(t, conn.SetReadDeadline(time.Now().Add(10*time.Second)))
	got := make([]byte, len(want))
	if _, err := io.ReadFull(conn, got); err != nil || string(got) != want {
		t.Fatalf("read %.20q, %v", got, err)
	}
}

func expectError(t *testing.T, conn net.Conn, patience time.Duration, want error) {
	t.Helper()
	must(t, conn.SetReadDeadline(time.Now().Add(patience)))
	if n, err := conn.Read(make([]byte, 1)); !errors.Is(err, want) {
		t.Fatalf("read %d bytes and %v, want %v", n, err, want)
	}
}

func TestLineDelaysAndThrottles(t *testing.T) {
	w := newWire(t)
	if !strings.HasPrefix(w.Address(1), "127.0.0.1:") {
		t.Errorf("the proxy listens at %s", w.Address(1))
	}
	client, upstream := w.connect(t, 1)
	lift := w.place(disturbance{delay: 60 * ms, jitter: 10 * ms})
	liftOther := w.place(disturbance{delay: 40 * ms})
	if took := pass(t, upstream, client, 10); took < 90*ms {
		t.Errorf("two delays came to %v", took)
	}
	lift()
	liftOther()

	lift = w.place(disturbance{rate: 500_000})
	if took := pass(t, client, upstream, 100_000); took < 200*ms {
		t.Errorf("100 kB took %v", took)
	}
	lift()

	// This would take half an hour, unless lifting the limit frees what is queued.
	lift = w.place(disturbance{rate: 1000})
	time.AfterFunc(50*ms, func() { lift() })
	pass(t, client, upstream, 2_000_000)
}

func TestPartitionHoldsBytesAndCloses(t *testing.T) {
	w := newWire(t)
	client, upstream := w.connect(t, 1)
	lift := w.place(disturbance{blocks: true})
	_, err := client.Write([]byte("late"))
	must(t, errors.Join(err, client.Close()))
	newClient, newUpstream := w.connect(t, 1)
	_, err = newUpstream.Write([]byte("hello"))
	must(t, err)

	otherClient, otherUpstream := w.connect(t, 2)
	pass(t, otherClient, otherUpstream, 10)
	expectError(t, upstream, 100*ms, os.ErrDeadlineExceeded)
	expectError(t, newClient, 100*ms, os.ErrDeadlineExceeded)

	if held := lift().heldBytes; held != 9 {
		t.Errorf("%d bytes were held", held)
	}
	expect(t, upstream, "late")
	expectError(t, upstream, 10*time.Second, io.EOF)
	expect(t, newClient, "hello")
}

func TestResetCutsIdleConnectionsOfOneNode(t *testing.T) {
	w := newWire(t)
	client, upstream := w.connect(t, 1)
	pass(t, client, upstream, 10)
	otherClient, otherUpstream := w.connect(t, 2)
	lift := w.place(disturbance{resets: true})
	expectError(t, client, 10*time.Second, io.EOF)
	expectError(t, upstream, 10*time.Second, io.EOF)
	if cut := lift().cut; cut != 1 {
		t.Errorf("%d connections were cut", cut)
	}
	pass(t, otherClient, otherUpstream, 10)
	client, upstream = w.connect(t, 1)
	pass(t, client, upstream, 10)
}

func TestReplyIsLostOnlyAfterTheCommit(t *testing.T) {
	for _, kind := range []string{server.Postgres, server.MySQL, server.MariaDB} {
		t.Run(kind, func(t *testing.T) {
			url := testdb.Get(t, kind)
			_, address := url.Address()
			network, err := NewNetwork(address, 1)
			must(t, err)
			defer network.Close()
			db, err := url.Via(network.Address(1)).Open()
			must(t, err)
			defer db.Close()
			_, err = db.ExecContext(t.Context(), "CREATE TABLE t (n INT PRIMARY KEY)")
			must(t, err)
			commit := func(statements ...string) error {
				tx, err := db.BeginTx(t.Context(), nil)
				must(t, err)
				for _, statement := range statements {
					_, _ = tx.ExecContext(t.Context(), statement)
				}
				return tx.Commit()
			}

			mark := transactionMarks["claim"]
			lift := wire{Network: network}.place(disturbance{loses: &commitLoss{mark: []byte(mark), dialect: url.Dialect()}})
			must(t, commit("INSERT INTO t VALUES (1)"))
			must(t, commit("/* "+mark+" */ INSERT INTO t VALUES (2)", "ROLLBACK"))
			if commit("/* "+mark+" */ INSERT INTO t VALUES (3)") == nil {
				t.Error("the reply arrived")
			}
			if lost := lift().lost; lost != 1 {
				t.Errorf("%d replies were lost", lost)
			}
			if sum, err := single[int64](t.Context(), db, "SELECT SUM(n) FROM t"); err != nil || sum != 1+3 {
				t.Errorf("the rows add up to %d (%v)", sum, err)
			}
		})
	}
}
