package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const lookupLimit = 5 * time.Second

// lookupHost resolves an allowed name on the host. Tests replace it.
var lookupHost = net.DefaultResolver.LookupNetIP

// An enclosure is the runner's side of a closed network: it relays the allowed
// connections, answers name lookups and notes what is refused.
type enclosure struct {
	keeper  *Keeper
	blocked *blockedLog
	ctx     context.Context
	close   context.CancelFunc // closes every socket
}

// A destination is one entry of Network.Allow.
type destination struct {
	host string // empty for loopback
	port uint16
}

func parseAllowed(entries []string) ([]destination, error) {
	var allowed []destination
	for _, entry := range entries {
		address := strings.TrimSpace(entry)
		if !strings.Contains(address, ":") {
			address = ":" + address
		}
		host, port, err := splitHostPort(address)
		if err != nil || port == 0 || strings.ContainsAny(host, "*/@ ") {
			return nil, fmt.Errorf("network.allow: %q is not a port or host:port; write it like 6379 or db.example.test:5432", entry)
		}
		if host = canonicalName(host); host == "localhost" {
			host = ""
		}
		allowed = append(allowed, destination{host, port})
	}
	return allowed, nil
}

func (k *Keeper) enclose(allowed []destination) error {
	e := &enclosure{keeper: k, blocked: newBlockedLog()}
	e.ctx, e.close = context.WithCancel(context.Background())
	k.enclosure = e
	// Each socket is an exchange with the helper, and a job waits for all of them.
	var opening errgroup.Group
	opening.Go(e.watchRefusals)
	opening.Go(func() error { return e.admit(allowed) })
	return opening.Wait()
}

// admit relays the allowed destinations, and makes their names the only ones that exist.
func (e *enclosure) admit(allowed []destination) error {
	names := map[string][]netip.Addr{}
	relayed := map[netip.AddrPort]bool{}
	for _, d := range allowed {
		if _, ok := names[d.host]; !ok {
			names[d.host] = e.resolve(d.host)
		}
		if err := e.allow(d.port, names[d.host], relayed); err != nil {
			return fmt.Errorf("network.allow: %w", err)
		}
	}
	e.serveNames(names)
	return nil
}

// resolve pins a host's addresses for the life of the keeper. A name that does
// not resolve outside has none inside either.
func (e *enclosure) resolve(host string) []netip.Addr {
	if host == "" {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	}
	ctx, cancel := context.WithTimeout(e.ctx, lookupLimit)
	defer cancel()
	addrs, _ := lookupHost(ctx, "ip", host)
	for i, addr := range addrs {
		addrs[i] = addr.Unmap()
	}
	return addrs
}

// allow listens inside on a port of each address, and relays to the outside.
func (e *enclosure) allow(port uint16, addrs []netip.Addr, relayed map[netip.AddrPort]bool) error {
	var outside []netip.AddrPort
	for _, addr := range addrs {
		outside = append(outside, netip.AddrPortFrom(addr, port))
	}
	for _, address := range outside {
		if relayed[address] {
			continue
		}
		relayed[address] = true
		if address.Addr().IsUnspecified() {
			return fmt.Errorf("%s is no destination; write %d for that port on this machine", address, port)
		}
		listener, err := e.keeper.listen(address.String())
		if err != nil && address.Addr().Is6() {
			continue // IPv6 may be switched off
		} else if err != nil {
			return err
		}
		context.AfterFunc(e.ctx, func() { listener.Close() })
		// A client that is accepted here will not try the host's other
		// addresses, so the relay has to.
		go e.accept(listener, append([]netip.AddrPort{address}, outside...))
	}
	return nil
}

func (e *enclosure) accept(listener *net.TCPListener, outside []netip.AddrPort) {
	for {
		inside, err := listener.AcceptTCP()
		switch {
		case err == nil:
			go e.relay(inside, outside)
		case errors.Is(err, net.ErrClosed):
			return
		default:
			time.Sleep(10 * time.Millisecond) // out of descriptors, for now
		}
	}
}

func (e *enclosure) relay(inside *net.TCPConn, addresses []netip.AddrPort) {
	defer inside.Close()
	for _, address := range addresses {
		outside, err := new(net.Dialer).DialTCP(e.ctx, "tcp", netip.AddrPort{}, address)
		if err != nil {
			continue
		}
		defer outside.Close()
		defer context.AfterFunc(e.ctx, func() { outside.Close() })()
		var both sync.WaitGroup
		both.Go(func() { pass(outside, inside) })
		pass(inside, outside)
		both.Wait()
		return
	}
	reset(inside)
}

// pass copies one direction of a connection, and then the way that it ended.
func pass(to, from *net.TCPConn) {
	if _, err := io.Copy(to, from); err != nil {
		reset(to)
		return
	}
	_ = to.CloseWrite()
}

func reset(conn *net.TCPConn) {
	_ = conn.SetLinger(0)
	conn.Close()
}

// listenPacket opens a socket inside that lasts as long as the enclosure.
func (e *enclosure) listenPacket(network, address string) (net.PacketConn, error) {
	conn, err := socketInside(e.ctx, e.keeper, message{Op: opListenPacket, Network: network, Address: address}, net.FilePacketConn)
	if err == nil {
		context.AfterFunc(e.ctx, func() { conn.Close() })
	}
	return conn, err
}
