// Package postgres is the boundary for a PostgreSQL database.
//
// Each case gets a copy of a template database, behind a proxy. The template's
// triggers (watch.sql) log every row change, and stop a transaction that wrote
// at its commit (commit.sql). They announce that with a notice, which the proxy
// takes out of the stream and turns into a call on the gate. To apply the call
// is to let the transaction go on; to withhold it is to end its backend.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"agentidem/runner/internal/boundary"
	"agentidem/runner/internal/boundary/postgres/internal/server"
	"agentidem/runner/internal/boundary/wire"
	"agentidem/spec"
)

// user is only for clients that insist on one: the proxy logs in for them.
const user = "postgres"

type service struct {
	*spec.Service
	host *boundary.Host
}

// New returns the boundary for a service whose protocol is postgres.
func New(declared *spec.Service, host *boundary.Host) (boundary.Service, error) {
	return &service{declared, host}, nil
}

// Locate gives a URL, and the variables that libpq and its like read when they are given none.
func (s *service) Locate(slot *boundary.Slot) (address boundary.Address, err error) {
	socket, err := slot.Port(s.Name)
	if err != nil {
		return address, err
	}
	host, port, err := net.SplitHostPort(socket.Address())
	location := url.URL{Scheme: "postgresql", User: url.User(user), Host: socket.Address(), Path: s.Name, RawQuery: "sslmode=disable"}
	address.URL = location.String()
	address.Env = map[string]string{"PGHOST": host, "PGPORT": port, "PGUSER": user, "PGDATABASE": s.Name, "PGSSLMODE": "disable"}
	// What the user has set for a real server would lead there, or refuse this one.
	for name, value := range map[string]string{
		"PGHOSTADDR": host, "PGSSLNEGOTIATION": "postgres", "PGSSLROOTCERT": "",
		"PGCHANNELBINDING": "disable", "PGGSSENCMODE": "disable", "PGREQUIREAUTH": "none",
	} {
		if os.Getenv(name) != "" {
			address.Env[name] = value
		}
	}
	if name := os.Getenv("PGSERVICE"); name != "" && err == nil { // its entry would win over the variables
		address.Env["PGSERVICEFILE"] = filepath.Join(slot.Keeper.Dir(), "pg_service.conf")
		err = os.WriteFile(address.Env["PGSERVICEFILE"], []byte("["+name+"]\n"), 0o600)
	}
	return address, err
}

func (s *service) Open(ctx context.Context, world *boundary.World) (boundary.Session, error) {
	socket, err := world.Port(s.Name)
	if err != nil {
		return nil, err
	}
	template, err := s.template(ctx, world)
	if err != nil {
		return nil, err
	}
	db, err := template.Copy()
	if err != nil {
		return nil, err
	}
	return newSession(ctx, s.Name, db, world.Gate, socket.Listen()), nil
}

type (
	serverKey   struct{ upstream string }
	templateKey struct{ upstream, sql string }
)

// template returns the run's template for this service, making it and its server at the first call.
func (s *service) template(ctx context.Context, world *boundary.World) (*server.Database, error) {
	upstream, start := "", server.Start
	if s.Postgres.Upstream != nil {
		var err error
		if upstream, err = s.Postgres.Upstream.Text(&world.Scope); err != nil {
			return nil, err
		}
		config, err := s.parseUpstream(upstream, world)
		if err != nil {
			return nil, err
		}
		start = func(ctx context.Context) (*server.Server, error) { return server.Upstream(ctx, config) }
	}
	return boundary.Keep(&s.host.Cache, templateKey{upstream, s.Postgres.SQL}, func() (*server.Database, error) {
		file, err := readSQLFile(s.Postgres.SQL)
		if err != nil {
			return nil, err
		}
		on, err := boundary.Keep(&s.host.Cache, serverKey{upstream}, func() (*server.Server, error) { return start(ctx) })
		if err != nil {
			return nil, err
		}
		return newTemplate(ctx, on, file)
	})
}

func (s *service) parseUpstream(upstream string, world *boundary.World) (*pgconn.Config, error) {
	const example = "postgresql://USER:PASSWORD@localhost:5432/postgres"
	if strings.TrimSpace(upstream) == "" {
		return nil, errors.New("the upstream is empty: give a URL such as " + example + ", or leave it out for a private server")
	}
	config, err := pgconn.ParseConfig(strings.TrimSpace(upstream))
	if err != nil {
		// The error quotes the text, in which a misplaced password cannot be found to be hidden.
		return nil, fmt.Errorf("the upstream is not a connection string that PostgreSQL takes: write it as %s, with any @, : or / in the password percent-encoded", example)
	}
	world.AddSecret(config.Password)
	for _, each := range append([]*pgconn.FallbackConfig{{Host: config.Host}}, config.Fallbacks...) {
		if network, _ := pgconn.NetworkAddress(each.Host, each.Port); network != "unix" {
			if err := wire.CheckHost(each.Host, s.host.AllowHosts); err != nil {
				return nil, err
			}
		}
	}
	return config, nil
}
