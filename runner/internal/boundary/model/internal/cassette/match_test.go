package cassette

import (
	"encoding/json"
	"strings"
	"testing"

	"agentidem/runner/internal/boundary/model/internal/chat"
)

// Whatever was said in a recording, the same conversation must get the same replies from the file.
func FuzzReplay(f *testing.F) {
	const id = "11111111-1111-4111-8111-111111111111"
	f.Add("Refund "+id+" by 2031-01-02T03:04Z", `{"order":"`+id+`"}`, "paid at 1900000000.5 as ch_0123456789abcdefghijk", "Paid 0123456789abcdefghijk")
	f.Add("<redacted:abc>", "made0up0by0the0model0alone", "made0up0by0the0model0alone", "<redacted:abc>")
	f.Add("1900000000"+id+"1900000000", id, "", "")
	f.Add("<value:2> "+id, id, "<value:1>", "")
	f.Fuzz(func(t *testing.T, prompt, input, result, answer string) {
		if strings.Contains(input+answer, "<value:") {
			t.Skip("in a reply, that is the file's own notation")
		}
		asked := chat.Message{Role: chat.Assistant, Calls: []chat.Call{{Tool: "a", Input: input, Result: &chat.Result{Text: result}}}}
		said := Rewrite([]chat.Message{{Role: chat.User, Text: prompt}, asked, {Role: chat.Assistant, Text: answer}},
			func(text string) string { return strings.ToValidUTF8(text, "?") }) // as it is once it has been JSON
		var recorded, loaded Cassette
		recorded.Add(said)
		if data, err := json.Marshal(recorded); err != nil || json.Unmarshal(data, &loaded) != nil {
			t.Fatal(err)
		}
		never := func(chat.Call) bool { return false }
		if got, err := loaded.Next(said[:1], never); err != nil || got.Calls[0].Input != said[1].Calls[0].Input || got.Calls[0].Result != nil {
			t.Fatalf("got %+v and %v, want the call %+v", got, err, said[1])
		}
		if got, err := loaded.Next(said[:2], never); err != nil || got.Text != said[2].Text {
			t.Fatalf("got %+v and %v, want %+v", got, err, said[2])
		}
	})
}
