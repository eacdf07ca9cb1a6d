package report

import (
	"fmt"
	"io"
	"runtime"
	"testing"
)

// heapWatch discards what is written, and looks at the live heap now and then.
type heapWatch struct {
	written, next int
	peak          uint64
}

func (h *heapWatch) Write(data []byte) (int, error) {
	if h.written += len(data); h.written >= h.next {
		h.peak, h.next = max(h.peak, liveHeap()), 2*h.written
	}
	return len(data), nil
}

func liveHeap() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

// BenchmarkFormats shows that the time for each case does not grow with their
// number, and that writing holds next to nothing beyond the report itself.
func BenchmarkFormats(b *testing.B) {
	for name, write := range map[string]func(*Report, io.Writer) error{
		"terminal": (*Report).brief, "json": (*Report).JSON, "junit": (*Report).JUnit, "markdown": (*Report).Markdown, "html": (*Report).HTML,
	} {
		for _, cases := range []int{10_000, 100_000} {
			b.Run(fmt.Sprint(name, "/", cases), func(b *testing.B) {
				r := large(b, cases)
				before, watch := liveHeap(), new(heapWatch)
				for b.Loop() {
					if err := Buffered(watch, func(w io.Writer) error { return write(r, w) }); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*cases), "µs/case")
				b.ReportMetric(float64(max(watch.peak, before)-before)/(1<<20), "MiB-held")
			})
		}
	}
}
