package postgres

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"agentidem/runner/internal/boundary/postgres/internal/script"
	"agentidem/runner/internal/boundary/postgres/internal/server"
)

var (
	//go:embed watch.sql
	watchSQL string
	//go:embed commit.sql
	commitSQL string
)

const maxSQLFile = 64 << 20

// Codes of PostgreSQL's errors.
const (
	duplicateObject = "42710"
	uniqueViolation = "23505"
)

// sqlFile is the file that makes a service's schema and rows.
type sqlFile struct {
	path       string
	statements []script.Statement
}

func readSQLFile(path string) (*sqlFile, error) {
	file := &sqlFile{path: path}
	if path == "" {
		return file, nil
	}
	if info, err := os.Stat(path); err == nil && info.Size() > maxSQLFile {
		return nil, fmt.Errorf("%s is larger than %d MiB: keep only the rows that the test needs", path, maxSQLFile>>20)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil || strings.ContainsRune(text, 0) {
		return nil, fmt.Errorf("%s is not a text file of SQL: save it as UTF-8, or dump with pg_dump --format=plain", path)
	}
	if file.statements, err = script.Split(text); err != nil {
		return nil, fmt.Errorf("%s:%w", path, err)
	}
	for _, statement := range file.statements {
		// A dump made with --create --clean would drop the real database of that name on an upstream.
		if statement.Begins("create", "database") || statement.Begins("drop", "database") || statement.Begins("alter", "database") {
			return nil, fmt.Errorf("%s:%d: agentidem makes the database itself, and touches no other: remove this statement", path, statement.Line)
		}
	}
	return file, nil
}

// newTemplate makes the database that each case gets a copy of.
func newTemplate(ctx context.Context, on *server.Server, file *sqlFile) (*server.Database, error) {
	template, err := on.Create()
	if err != nil {
		return nil, err
	}
	// Each gets a session of its own, because a dump changes search_path and more.
	for _, fill := range []func(context.Context, *pgconn.PgConn) error{file.run, installTriggers} {
		conn, err := template.Connect(ctx, map[string]string{"client_encoding": "UTF8"})
		if err == nil {
			err = fill(ctx, conn)
			conn.Close(context.Background())
		}
		if err != nil {
			return nil, errors.Join(err, template.Close())
		}
	}
	return template, nil
}

func installTriggers(ctx context.Context, conn *pgconn.PgConn) error {
	if err := conn.Exec(ctx, watchSQL+commitSQL).Close(); err != nil {
		return fmt.Errorf("the triggers that record row changes could not be installed: %w", err)
	}
	return nil
}

func (f *sqlFile) run(ctx context.Context, conn *pgconn.PgConn) error {
	for _, statement := range f.statements {
		var err error
		if statement.Copies {
			_, err = conn.CopyFrom(ctx, strings.NewReader(statement.Data), statement.Text)
		} else {
			err = conn.Exec(ctx, statement.Text).Close()
		}
		refusal, refused := errors.AsType[*pgconn.PgError](err)
		switch {
		case !refused && err != nil:
			return fmt.Errorf("%s:%d: %w", f.path, statement.Line, err)
		case refused && (!roleExists(statement, refusal) || conn.TxStatus() != 'I'): // COMMIT would roll all back in silence
			return f.explain(statement, refusal)
		}
	}
	if conn.TxStatus() != 'I' {
		return fmt.Errorf("%s ends inside a transaction: add COMMIT", f.path)
	}
	return nil
}

// roleExists is no error, as roles belong to the server: another spec or run may have made this one.
func roleExists(statement script.Statement, refusal *pgconn.PgError) bool {
	return (statement.Begins("create", "role") || statement.Begins("create", "user")) &&
		(refusal.Code == duplicateObject || refusal.Code == uniqueViolation)
}

func (f *sqlFile) explain(statement script.Statement, refusal *pgconn.PgError) error {
	characters := []rune(statement.Text)
	before := characters[:min(max(int(refusal.Position)-1, 0), len(characters))]
	line := statement.Line + strings.Count(string(before), "\n")
	cause := strings.Join(strings.Fields(refusal.Message+" "+refusal.Detail+" "+refusal.Hint), " ")
	fix := "correct the statement"
	if roleExists(statement, refusal) {
		fix = "create the role outside a transaction, where it may exist already"
	} else if strings.HasPrefix(refusal.Message, "role ") {
		fix = "create the role first, or dump with --no-owner --no-privileges"
	}
	return fmt.Errorf("%s:%d: PostgreSQL refused the SQL: %s (%s)", f.path, line, cause, fix)
}
