package wire

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"agentidem/runner/internal/boundary"
)

// These say how a request travelled, and nothing about what it meant.
var unrecorded = []string{"accept", "accept-encoding", "connection", "content-length", "content-type", "user-agent"}

var (
	credential = boundary.LazyRegexp(`authorization|cookie|secret|password|credential|(auth|token|signature)$|` +
		`(api|auth|access|app|application|subscription|license|private)[-_]?key`)
	// X-Partition-Key may be a secret, or a customer's id that assertions look for in the rows.
	doubtful = boundary.LazyRegexp(`auth|key|token|signature|session`)
	harmless = boundary.LazyRegexp(`idempoten|ratelimit`)
)

// RecordHeaders returns headers for an operation's details, under lower-case
// names, and hands each credential among them to addSecret. A header that only
// might be one is recorded by its digest, and its value is left alone elsewhere.
func RecordHeaders(header http.Header, addSecret func(string)) map[string]any {
	recorded := map[string]any{}
	for name, values := range header {
		if name = strings.ToLower(name); slices.Contains(unrecorded, name) {
			continue
		}
		text := strings.Join(values, ", ")
		switch {
		case harmless().MatchString(name):
		case credential().MatchString(name):
			addSecret(text)
			for _, value := range values {
				for _, secret := range secretsIn(name, value) {
					addSecret(secret)
				}
			}
		case doubtful().MatchString(name):
			text = fmt.Sprintf("<redacted:%.6x>", sha256.Sum256([]byte(text)))
		}
		recorded[name] = text
	}
	return recorded
}

// secretsIn returns the parts of a credential that may turn up on their own, as in a log line.
func secretsIn(name, value string) (secrets []string) {
	switch name {
	case "set-cookie":
		value, _, _ = strings.Cut(value, ";")
		fallthrough
	case "cookie":
		for cookie := range strings.SplitSeq(value, ";") {
			_, secret, _ := strings.Cut(cookie, "=")
			secrets = append(secrets, strings.Trim(secret, ` "`))
		}
		return secrets
	}
	scheme, token, found := strings.Cut(value, " ")
	if !found {
		return []string{value}
	}
	secrets = []string{strings.TrimSpace(token)}
	if decoded, err := base64.StdEncoding.DecodeString(secrets[0]); err == nil && strings.EqualFold(scheme, "basic") {
		user, password, _ := strings.Cut(string(decoded), ":")
		secrets = append(secrets, secretOf(user, password))
	}
	return secrets
}

// secretOf allows for APIs that take their key as a user name with no password.
func secretOf(user, password string) string {
	if password == "" {
		return user
	}
	return password
}

// HideURL hands the credentials in a URL to addSecret: its password, and API keys in its query.
func HideURL(u *url.URL, addSecret func(string)) {
	if u.User != nil {
		password, _ := u.User.Password()
		addSecret(secretOf(u.User.Username(), password))
		// An upstream may echo the Authorization header that is made of them.
		addSecret(base64.StdEncoding.EncodeToString([]byte(u.User.Username() + ":" + password)))
	}
	if u.RawQuery == "" {
		return
	}
	for name, values := range u.Query() {
		if IsCredentialParameter(name) {
			for _, value := range values {
				addSecret(value)
			}
		}
	}
}

// IsCredentialParameter reports whether a query parameter is one that carries an API key.
func IsCredentialParameter(name string) bool {
	return slices.Contains([]string{"api_key", "api-key", "apikey", "access_token", "auth_token", "client_secret"}, strings.ToLower(name))
}
