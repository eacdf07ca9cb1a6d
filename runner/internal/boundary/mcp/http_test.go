package mcp

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

// sessionless is a request of the generation that has no sessions.
func sessionless(version, method, tool string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":{"name":%q,"_meta":{"progressToken":1,%q:%q,%q:{}}}}`,
		method, tool, metaVersion, version, metaCapabilities)
}

func TestErrorsHaveTheStatusThatTheirGenerationGivesThem(t *testing.T) {
	const olderServer = `mcp: {run: [sh, -c, 'read -r line; echo ''{"jsonrpc":"2.0","id":1,"error":{"code":-32601}}''; cat']}`
	for _, test := range []struct {
		service, request string
		want             []string
	}{
		{desk, sessionless("2099-01-01", methodList, ""), []string{"400 ", "-32022", `"supported":["` + newer}},
		{desk, sessionless(newer, "prompts/list", ""), []string{"404 ", "-32601"}},
		{desk, `{"jsonrpc":"2.0","id":1,"method":"prompts/list"}`, []string{"200 ", "-32601"}},
		{olderServer, sessionless(newer, methodDiscover, ""), []string{"400 ", "-32601"}},
	} {
		wantParts(t, open(t, test.service).post(test.request, http.Header{}), test.want...)
	}
}

func TestOnlyPagesOnThisMachineMayCall(t *testing.T) {
	b := open(t, desk)
	for origin, want := range map[string]string{"http://localhost:3000": "200 ", "https://shop.example.test": "403 ", "null": "403 "} {
		wantParts(t, b.post(callOf(1, "notify"), http.Header{"Origin": {origin}}), want)
	}
	b.wantStory("notify!")
}

func TestClosingAResponseCancelsARead(t *testing.T) {
	b := open(t, realServer+"\noperations: {queue: {kind: read}}")
	ctx, leave := context.WithCancel(t.Context())
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, b.address.URL, strings.NewReader(sessionless(newer, methodCall, "queue")))
	must(t, err)
	request.Header.Set("Accept", eventsType)
	response, err := new(http.Transport).RoundTrip(request) // returns with the tool's progress
	must(t, err)
	leave()
	response.Body.Close()
	wantParts(t, b.post(sessionless(newer, methodCall, "await_cancel"), http.Header{}), "cancelled")
	b.world.Gate.Settle(approachLimit)
	wantParts(t, string(b.finish().Operations[0].Error), errCancelled.Error())
}
