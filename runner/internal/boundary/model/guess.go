package model

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"agentidem/runner/internal/boundary/model/internal/chat"
	"agentidem/trace"
)

// wording tells a failure by its words, since several frameworks pass on an
// exception's bare message, with no mark of their own.
type wording struct{ statusLine, failure, denial, success, reservation *regexp.Regexp }

var english = sync.OnceValue(func() wording {
	return wording{
		statusLine: regexp.MustCompile(`^([45]\d\d):? (.+)`),
		failure: regexp.MustCompile(`(?i)(error|exception)\b|\b(errors|failed|failure|traceback|timed out|timeout|unable to|could not|` +
			`couldn't|went wrong|unavailable|bad gateway|too many requests|terminated|socket hang up|econn\w+|eof|broken pipe|incompleteread|` +
			`(remote end|peer|other side) closed|connection (was )?(reset|refused|closed|aborted|lost)|server disconnected|` +
			`(http|status|status code):? [45]\d\d)\b`),
		denial: regexp.MustCompile(`(?i)\b(no|0|without) (errors?|failures?|failed)\b|\berrors?['"]?\s*[:=]\s*(none|null|false|0|\[\])`),
		// What follows these is a title or the like, as in "Created ticket 7: Login error".
		success:     regexp.MustCompile(`(?i)\b(created|opened|filed|sent|posted|saved|added|updated|refunded|booked|successfully)\b`),
		reservation: regexp.MustCompile(`(?i)\b(but|however|not|never|nothing|no)\b|n't\b`),
	}
})

// wrappers are the fields in which MCP and the frameworks carry a tool's own result.
var wrappers = []string{"result", "output", "content"}

// looksFailed guesses whether a model would take a tool's result for a failure.
func looksFailed(result any) bool {
	switch result := result.(type) {
	case string:
		return english().soundsFailed(result)
	case []any:
		return len(result) > 0 && isTextBlock(result[0]) && looksFailed(result[0])
	case chat.Object:
		if isTextBlock(result) {
			return looksFailed(chat.Value(trace.Text(result["text"])))
		}
		return isMarkedFailed(result) || looksFailed(unwrap(result))
	}
	return false
}

func (w wording) soundsFailed(text string) bool {
	opening, _, _ := strings.Cut(fmt.Sprintf("%.200s", strings.TrimSpace(text)), "\n")
	if line := w.statusLine.FindStringSubmatch(opening); line != nil {
		status, _ := strconv.Atoi(line[1]) // it is three digits
		if reason := http.StatusText(status); reason != "" && strings.HasPrefix(line[2], reason) {
			return true
		}
	}
	opening = w.denial.ReplaceAllString(opening, "")
	at := w.failure.FindStringIndex(opening)
	return at != nil && (!w.success.MatchString(opening[:at[0]]) || w.reservation.MatchString(opening[:at[0]]))
}

func isMarkedFailed(fields chat.Object) bool {
	isErrorStatus := func(name string) bool {
		status, _ := fields[name].(int)
		return status >= 400 && status < 600
	}
	return isSet(fields["error"]) || isSet(fields["errors"]) || isSet(fields["exception"]) ||
		fields["isError"] == true || fields["is_error"] == true || fields["ok"] == false || fields["success"] == false ||
		slices.ContainsFunc([]string{"status", "status_code", "statusCode"}, isErrorStatus) ||
		slices.Contains([]string{"error", "failed", "failure"}, strings.ToLower(trace.Text(fields["status"])))
}

// unwrap returns the result that an object only carries, or nil. Text beside
// other fields is a row's own data, such as the content of a message.
func unwrap(fields chat.Object) any {
	for _, name := range wrappers {
		if _, isText := fields[name].(string); fields[name] != nil && (!isText || len(fields) == 1) {
			return fields[name]
		}
	}
	if len(fields) == 1 {
		text, _ := fields["message"].(string)
		return text
	}
	return nil
}

func isTextBlock(value any) bool {
	fields, _ := value.(chat.Object)
	return fields["type"] == "text" && fields["text"] != nil
}

func isSet(value any) bool {
	return !slices.Contains([]string{`null`, `false`, `0`, `""`, `[]`, `{}`}, trace.Canonical(value))
}
