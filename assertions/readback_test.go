package assertions

import (
	"slices"
	"strings"
	"testing"

	"agentidem/trace"
)

func TestAnIdempotentWriteOfAValueThatWasReadBack(t *testing.T) {
	put := func(input string) call {
		return write("put", input).with(func(c *call) { c.Guarantee = trace.AtLeastOnce })
	}
	get := func(result string) call { return read("get").with(func(c *call) { c.Result = value(result) }) }
	one, two, other := put(`{"path": "a", "text": "x\n"}`), put(`{"path": "a", "text": "x\nx\n"}`), put(`{"path": "b", "text": "y"}`)
	empty, filled := get(`{"content": ""}`), get(`{"content": "x\n"}`)
	appended, doubled := clean(run(empty, one)), run(empty, one.lost(), filled, two)
	stamped := func(time string) call { return put(`{"path": "a", "at": "10:00:0` + time + `"}`) }
	text := func(text string) call { return put(`{"text": "` + text + `"}`) }
	again := func(first, second call) *trace.Trace { return run(first, get(trace.Canonical(first.Input)), second) }
	growing := func(start string, count int) []call {
		return numbered(count, func(i int) call {
			if i > 0 {
				start += " " + strings.Repeat("b", i)
			}
			return text(start)
		})
	}
	checkVerdicts(t, []verdictTest{
		{"a line is added again", "", appended, doubled, StateDiffers},
		{"and another file follows", "", clean(run(empty, one, other)), run(empty, one.lost(), filled, two, other), StateDiffers},
		{"a counter", "", clean(run(get(`5`), put(`{"n": 6}`))), run(get(`5`), put(`{"n": 6}`).lost(), get(`{"n": 6}`), put(`{"n": 7}`)), StateDiffers},
		{"JSON that is read back parsed", "", clean(run(put(`{"text": "[1]"}`))), run(put(`{"text": "[1]"}`).lost(), get(`[1]`), put(`{"text": "[1, 1]"}`)), StateDiffers},
		{"the spec allows it", allowLine("put", "guarantee: at_least_once"), appended, doubled, Safe},
		{"the field is ignored", allowLine("put", "ignore_fields: [text]"), appended, doubled, Safe},
		{"an exact repeat", "", appended, run(empty, one.lost(), filled, one), Safe},
		{"it is put right", "", appended, run(empty, one.lost(), filled, two, one), Safe},
		{"nothing was read back", "", appended, run(empty, one.lost(), put(`{"path": "a", "text": "second try"}`)), Safe},
		{"the clean run adds two lines too", "", clean(run(empty, one, filled, two)), run(empty, one.lost(), one, filled, two), Safe},
		{"a version is handed back", "", clean(run(put(`{"v": 1, "n": 1}`))), run(put(`{"v": 1, "n": 1}`).lost(), get(`{"v": 2, "n": 1}`), put(`{"v": 2, "n": 1}`)), Safe},
		{"a line with the time in it", "", clean(run(text("paid 1:01")), run(text("paid 1:02"))), again(text("paid 1:03"), text("paid 1:03, paid 1:04")), StateDiffers},
		{"a count that equals the next version", "", clean(run(put(`{"n": 1}`))), run(put(`{"n": 1}`), get(`{"n": 1, "version": 2}`), put(`{"n": 2}`)), StateDiffers},
		{"a quantity in a list", "", clean(run(put(`{"l": [{"n": 1}]}`))), again(put(`{"l": [{"n": 1}]}`), put(`{"l": [{"n": 2}]}`)), StateDiffers},
		{"a toggle", "", clean(run(put(`{"on": true}`))), again(put(`{"on": true}`), put(`{"on": false}`)), StateDiffers},
		{"a line is added again before many others", "", clean(run(growing("a", 30)...)), run(slices.Concat([]call{text("a"), get(`"a"`)}, growing("a a", 30))...), StateDiffers},
		{"a status moves on under a new version", "", clean(again(put(`{"size": 1, "s": "open"}`), put(`{"size": 2, "s": "done"}`))),
			run(put(`{"size": 1, "s": "open"}`), put(`{"size": 2, "s": "open"}`), get(`{"size": 3, "s": "open"}`), put(`{"size": 3, "s": "done"}`)), Safe},
		{"the target counts versions and tries", "", clean(run(put(`{"docVersion": 2, "tries": 1}`))), again(put(`{"docVersion": 2, "tries": 1}`), put(`{"docVersion": 3, "tries": 2}`)), Safe},
		{"a list gains its usual item under a new version", "", clean(again(put(`{"v": 1, "l": ["t1"]}`), put(`{"v": 2, "l": ["t1", "t2"]}`))),
			run(put(`{"v": 1, "l": ["t2"]}`), put(`{"v": 2, "l": ["t2"]}`), get(`{"l": ["t2"]}`), put(`{"v": 3, "l": ["t2", "t1"]}`)), Safe},
		{"other words are no repeat", "", clean(run(text("done"))), again(text("done"), text("done (resumed)")), Safe},
		{"a clock beside a new version", "", clean(run(put(`{"v": 1, "seen": 10}`)), run(put(`{"v": 1, "seen": 11}`))), again(put(`{"v": 1, "seen": 12}`), put(`{"v": 2, "seen": 13}`)), Safe},
		{"only the time is new", "", clean(run(stamped("1")), run(stamped("2"))), run(stamped("3").lost(), get(`"10:00:03"`), stamped("4")), Safe},
	})
}
