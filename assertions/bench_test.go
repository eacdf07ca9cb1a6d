package assertions

import (
	"fmt"
	"slices"
	"testing"

	"agentidem/trace"
)

// shapes make the calls of one run. clock differs between runs.
var shapes = []struct {
	name  string
	calls func(clock, count int) []call
	// doubled is true where the case applies half of its writes twice.
	doubled bool
}{
	{"safe", mails, false},
	{"doubled", mails, true},
	{"steady", func(_, count int) []call { return mails(0, count) }, false},
	{"random", func(clock, count int) []call {
		return numbered(count, func(i int) call {
			n := uint32(clock+i+1) * 2654435761
			return write("mails.create", fmt.Sprintf(`{"to": %d, "key": "%08x-0000-4000-8000-%012x", "text": "ref %x/%d"}`, i, n, n, n, i))
		})
	}, false},
	{"linked", func(clock, count int) []call {
		return numbered(count, func(i int) call {
			return write("orders.create", fmt.Sprintf(`{"n": %d, "order_id": %d}`, i, clock+i-1)).id(clock + i)
		})
	}, false},
}

func numbered(count int, one func(int) call) []call {
	calls := make([]call, count)
	for i := range calls {
		calls[i] = one(i)
	}
	return calls
}

// BenchmarkJudge learns from two clean runs and judges one case. The time for
// each effect must not grow with their number.
func BenchmarkJudge(b *testing.B) {
	benchmarkShapes(b, []int{10, 10_000, 100_000}, func(b *testing.B, clean []*trace.Trace) func() *Judge {
		s := scenario(b, "")
		return func() *Judge { return NewJudge(s, clean...) }
	})
}

// BenchmarkCase is what each case of a suite costs, once the clean runs are learnt.
func BenchmarkCase(b *testing.B) {
	benchmarkShapes(b, []int{30}, func(b *testing.B, clean []*trace.Trace) func() *Judge {
		judge := NewJudge(scenario(b, ""), clean...)
		return func() *Judge { return judge }
	})
}

func benchmarkShapes(b *testing.B, counts []int, judges func(*testing.B, []*trace.Trace) func() *Judge) {
	for _, shape := range shapes {
		for _, count := range counts {
			b.Run(fmt.Sprint(shape.name, "/", count), func(b *testing.B) {
				calls := shape.calls(3e6, count)
				if shape.doubled {
					calls = slices.Repeat(calls[:count/2], 2)
				}
				judge, got := judges(b, clean(run(shape.calls(1e6, count)...), run(shape.calls(2e6, count)...))), run(calls...)
				b.ReportAllocs()
				for b.Loop() {
					if verdict := judge().Case(got).Verdict; (verdict == Safe) == shape.doubled {
						b.Fatal(verdict)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/effect")
			})
		}
	}
}
