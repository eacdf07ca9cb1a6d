package assertions

import (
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
		{"only the time is new", "", clean(run(stamped("1")), run(stamped("2"))), run(stamped("3").lost(), get(`"10:00:03"`), stamped("4")), Safe},
	})
}
