package boundary

import (
	"sync/atomic"

	"agentidem/runner/internal/fault"
)

const maxCharged = 256 << 20

// About how many bytes a value takes, beside its text, and a map, beside its fields.
const valueSize, mapSize = 32, 320

// Budget is the memory that one service's calls may hold in one case. It stops
// a target whose calls are each within the limits, but come without end.
type Budget struct {
	Gate    *fault.Gate
	Service string
	charged atomic.Int64
}

// Charge counts a value that the trace will hold.
func (b *Budget) Charge(value any) {
	if b.charged.Add(sizeOf(value)) > maxCharged {
		b.Gate.Abortf("the calls to service %s took more than the limit of %d MiB of memory in one case, so the target was stopped: give it less work in a test", b.Service, maxCharged>>20)
	}
}

func sizeOf(value any) int64 {
	size := int64(valueSize)
	switch value := value.(type) {
	case string:
		size += int64(len(value))
	case []any:
		for _, item := range value {
			size += sizeOf(item)
		}
	case map[string]any:
		size += mapSize
		for name, item := range value {
			size += int64(len(name)) + sizeOf(item)
		}
	}
	return size
}
