package chat

import (
	"fmt"
	"slices"
	"sync"
)

// history is what a server keeps of its replies, so that a request can name
// the previous one and send only what is new.
type history struct {
	mu        sync.Mutex
	exchanges map[string]exchange // by the reply's id
}

// exchange is a request and its reply.
type exchange struct {
	previous string
	request  Object
	// items are the request's own, and then the reply's.
	items []Object
}

func (h *history) keep(id string, e exchange) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.exchanges == nil {
		h.exchanges = map[string]exchange{}
	}
	// An id that is kept only once cannot come to follow itself.
	if _, known := h.exchanges[id]; !known {
		h.exchanges[id] = e
	}
}

// upTo returns all the items of the conversation that an exchange continues,
// and its first request. field is what the API calls the previous id.
func (h *history) upTo(latest exchange, field string) (items []Object, first Object, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	chain := [][]Object{latest.items}
	for latest.previous != "" {
		earlier, known := h.exchanges[latest.previous]
		if !known {
			return nil, nil, notFromThisCase(field, latest.previous)
		}
		chain, latest = append(chain, earlier.items), earlier
	}
	slices.Reverse(chain)
	return slices.Concat(chain...), latest.request, nil
}

func notFromThisCase(field, id string) error {
	return fmt.Errorf("its %s %.60q is from no stored reply of this case: leave \"store\" on, and keep the agent's saved state under AGENTIDEM_DIR, so that each case starts afresh", field, id)
}
