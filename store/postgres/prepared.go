package postgres

import (
	"context"
	"strconv"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/qbench/qbench/store/dialect"
)

const (
	preparedKey  = "qbench.prepared"
	mostPrepared = 200
)

// prepared is the named statements of one connection. Planning takes longer than running a small batch.
type prepared struct {
	conn  *pgconn.PgConn
	names map[string]string
}

// allowPreparing does so only on a connection that leads straight to one server process.
// A pooler, which would lose the statements, gives its clients a process id of its own making.
func allowPreparing(ctx context.Context, conn *pgx.Conn) error {
	var pid uint32
	err := conn.QueryRow(ctx, "/* qbench:identify */ SELECT pg_backend_pid()", pgx.QueryExecModeSimpleProtocol).Scan(&pid)
	if err == nil && pid == conn.PgConn().PID() {
		conn.PgConn().CustomData()[preparedKey] = &prepared{conn.PgConn(), map[string]string{}}
	}
	return err
}

// preparedOn returns nil for a connection that may not have named statements, such as the application's.
func preparedOn(conn *pgconn.PgConn) *prepared {
	p, _ := conn.CustomData()[preparedKey].(*prepared)
	return p
}

// name prepares a statement at its first use. It returns "" for one that is to be sent as text.
func (p *prepared) name(ctx context.Context, statement *dialect.Statement, text string, oids []uint32) (string, error) {
	if p == nil || !statement.Reusable {
		return "", nil
	}
	if name, known := p.names[text]; known || len(p.names) == mostPrepared {
		return name, nil
	}
	name := "qbench:" + statement.Name + ":" + strconv.Itoa(len(p.names))
	if _, err := p.conn.Prepare(ctx, name, text, oids); err != nil {
		return "", err
	}
	p.names[text] = name
	return name, nil
}
