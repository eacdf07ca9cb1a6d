package http

import (
	"cmp"
	"net/http"

	"agentidem/runner/internal/boundary/wire"
	"agentidem/spec"
)

// profile is a service's idempotency setting, which also decides what its errors look like.
type profile string

// Stripe's codes for the errors that its clients tell apart.
const (
	codeKeyInUse  = "idempotency_key_in_use"
	codeKeyReused = "idempotency_key_reused"
	codeDeclined  = "card_declined"
	codeMissing   = "resource_missing"
	codeExists    = "resource_already_exists"
)

const longestStripeKey = 255

func (p profile) honoursKeys() bool { return p != spec.IdempotencyNone }

// keyOf returns the key that the service honours on a request, if any. Stripe's
// cover a POST, and the IETF's any method that is not idempotent by itself.
func (p profile) keyOf(r *request) string {
	isCovered := r.Method == http.MethodPost || r.Method == http.MethodPatch && p == spec.IdempotencyIETF
	if !p.honoursKeys() || !isCovered || r.Header.Get("Idempotency-Key") == "" {
		return ""
	}
	return r.key()
}

func (p profile) reusedKeyStatus() int {
	if p == spec.IdempotencyIETF {
		return http.StatusUnprocessableEntity
	}
	return http.StatusBadRequest
}

func (p profile) injectedError(status int) wire.Reply {
	return p.errorReply(status, "", statusText(status))
}

func (p profile) errorReply(status int, code, message string) wire.Reply {
	reply := wire.NewReply(status, p.errorBody(status, code, message))
	if p == spec.IdempotencyIETF {
		reply.Header.Set("Content-Type", "application/problem+json")
	}
	return reply
}

// errorBody is an RFC 9457 problem under ietf. Otherwise it has Stripe's shape, which many APIs share.
func (p profile) errorBody(status int, code, message string) map[string]any {
	if p == spec.IdempotencyIETF {
		return map[string]any{"type": "about:blank", "title": statusText(status), "status": status, "detail": message}
	}
	fields := map[string]any{"type": "invalid_request_error", "message": message}
	switch {
	case code == codeKeyInUse || code == codeKeyReused:
		fields["type"] = "idempotency_error"
	case status == http.StatusPaymentRequired:
		fields["type"] = "card_error"
	case status >= http.StatusInternalServerError:
		fields["type"] = "api_error"
	}
	if code != "" && code != codeKeyReused { // Stripe tells that one by its type alone
		fields["code"] = code
	}
	return map[string]any{"error": fields}
}

func statusText(status int) string { return cmp.Or(http.StatusText(status), "Error") }
