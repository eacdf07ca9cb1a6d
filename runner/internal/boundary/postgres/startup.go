package postgres

import (
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"agentidem/runner/internal/boundary"
)

// Codes of PostgreSQL's errors.
const (
	connectionFailure  = "08006"
	tooManyConnections = "53300"
)

// serve answers the packets that open a connection, and then relays it.
func (s *session) serve(client *boundary.Conn) {
	defer client.Close()
	for {
		code, body, err := readStartup(client)
		switch {
		case err != nil:
		case code == sslRequest || code == gssRequest:
			if _, err := client.Write([]byte("N")); err == nil {
				continue
			}
		case code == cancelRequest:
			s.cancel(body)
		case code>>16 != 3:
			s.refuse(client, errors.New("agentidem speaks version 3 of the protocol only"))
		default:
			if r, err := s.connect(client, code, parseSettings(body)); err != nil {
				s.refuse(client, err)
			} else {
				r.run()
			}
		}
		return
	}
}

// connect logs in to the case's database for the client, whatever database and
// user it named, and tells it what the server said.
func (s *session) connect(client *boundary.Conn, version uint32, settings map[string]string) (*relay, error) {
	var extensions []string
	for name := range settings {
		if strings.HasPrefix(name, "_pq_.") {
			extensions = append(extensions, name)
		}
	}
	for _, name := range append([]string{"user", "database"}, extensions...) {
		delete(settings, name)
	}
	settings["agentidem.proxied"] = "on" // a setting made here outlasts RESET ALL

	conn, err := s.db.Connect(s.ctx, settings)
	if err != nil {
		return nil, err
	}
	// On a busy machine pgconn may still be reading in the background, and would take the first reply.
	if err := conn.SyncConn(s.ctx); err != nil {
		return nil, errors.Join(err, conn.Close(s.ctx))
	}
	backend, err := conn.Hijack()
	if err != nil {
		return nil, err
	}
	var greeting []pgproto3.BackendMessage
	if version != pgproto3.ProtocolVersion30 || len(extensions) > 0 {
		greeting = append(greeting, &pgproto3.NegotiateProtocolVersion{
			NewestMinorProtocol: pgproto3.ProtocolVersion30, UnrecognizedOptions: extensions,
		})
	}
	greeting = append(greeting, &pgproto3.AuthenticationOk{})
	for _, name := range slices.Sorted(maps.Keys(backend.ParameterStatuses)) {
		greeting = append(greeting, &pgproto3.ParameterStatus{Name: name, Value: backend.ParameterStatuses[name]})
	}
	r := newRelay(s, client, backend)
	greeting = append(greeting, &pgproto3.BackendKeyData{ProcessID: r.pid, SecretKey: r.key}, &pgproto3.ReadyForQuery{TxStatus: 'I'})
	_ = send(client, greeting...) // the relay finds a client that has gone
	return r, nil
}

// refuse passes on the server's reason for not taking a connection.
func (s *session) refuse(client *boundary.Conn, err error) {
	reply := &pgproto3.ErrorResponse{Severity: "FATAL", SeverityUnlocalized: "FATAL", Code: connectionFailure, Message: err.Error()}
	refusal, refused := errors.AsType[*pgconn.PgError](err)
	if refused {
		reply.Code, reply.Message, reply.Detail, reply.Hint = refusal.Code, refusal.Message, refusal.Detail, refusal.Hint
	}
	// Neither is the target's doing, so what it does next proves nothing.
	if reply.Code == tooManyConnections {
		s.fail("the server has no connections left: lower --jobs, or the size of the target's pool", err)
	} else if !refused {
		s.fail("the target could not be connected", err)
	}
	_ = send(client, reply) // the connection ends either way
}

// cancel carries out a CancelRequest. One for a connection that a fault has
// cut is lost too: pgx sends one, and it would stop a late commit.
func (s *session) cancel(request []byte) {
	for _, r := range s.openRelays() {
		if bytes.Equal(request, append(binary.BigEndian.AppendUint32(nil, r.pid), r.key...)) && !r.cut.Load() {
			r.signal("pg_cancel_backend")
		}
	}
}
