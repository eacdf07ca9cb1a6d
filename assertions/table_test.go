package assertions

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"agentidem/trace"
)

// noisyOrders are ways to write the order with a number, among values that differ on every call.
var noisyOrders = map[string]func(order int, random *rand.Rand) string{
	"a random key": func(order int, r *rand.Rand) string {
		return fmt.Sprintf(`{"order": %d, "key": "%08x-%04x-4000-8000-%012x"}`, order, r.Uint32(), r.UintN(1<<16), r.Uint64N(1<<48))
	},
	"a time in text": func(order int, r *rand.Rand) string {
		return fmt.Sprintf(`{"text": "order %d paid at 10:%02d:%02d.%06d"}`, order, r.IntN(60), r.IntN(60), r.IntN(1e6))
	},
	"a token beside it in one word": func(order int, r *rand.Rand) string {
		return fmt.Sprintf(`{"ref": "order-%d-%016x"}`, order, r.Uint64())
	},
	"a clock in a list of lines": func(order int, r *rand.Rand) string {
		return fmt.Sprintf(`{"lines": [{"order": %d, "at": %d.5}, {"fee": 1}]}`, order, 1e9+r.IntN(1e8))
	},
	"a random field name": func(order int, r *rand.Rand) string {
		return fmt.Sprintf(`{"order": %d, "tags": {"t%016x": true}}`, order, r.Uint64())
	},
}

// TestNoiseNeverChangesAVerdict sets the judge beside plain counting of the orders behind the noise.
func TestNoiseNeverChangesAVerdict(t *testing.T) {
	s := scenario(t, "")
	for name, spell := range noisyOrders {
		for seed := range uint64(100) {
			random := rand.New(rand.NewPCG(seed, 0))
			placing := func(orders []int) *trace.Trace {
				calls := numbered(len(orders), func(i int) call { return write("orders.create", spell(orders[i], random)).id(fmt.Sprint("o_", i)) })
				random.Shuffle(len(calls), func(i, j int) { calls[i], calls[j] = calls[j], calls[i] })
				return run(calls...)
			}
			want := random.Perm(1 + random.IntN(4))
			got := make([]int, max(len(want)+random.IntN(3)-1, 0))
			for i := range got {
				if got[i] = i; random.IntN(4) == 0 {
					got[i] = random.IntN(6)
				}
			}
			judgement := NewJudge(s, placing(want), placing(want)).Case(placing(got))
			if summary(judgement) != byCounting(got, len(want)) {
				t.Errorf("%s, seed %d: orders %v against the first %d are %s, want %s", name, seed, got, len(want), summary(judgement), byCounting(got, len(want)))
			}
		}
	}
}

// byCounting judges orders against a baseline that placed each of the first few once.
func byCounting(orders []int, few int) string {
	var codes []string
	distinct := slices.Compact(slices.Sorted(slices.Values(orders)))
	if len(orders) > few {
		codes = append(codes, ExtraWrite)
	} else if len(distinct) < len(orders) || slices.ContainsFunc(orders, func(order int) bool { return order >= few }) {
		codes = append(codes, WrongWrite)
	}
	if len(orders) < few {
		codes = append(codes, LostWrite)
	}
	if codes == nil {
		return Safe
	}
	return strings.Join(codes, " ")
}
