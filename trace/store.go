package trace

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"sync"
)

// storeInMemory is how many bytes of packed traces a Store holds before it opens a file.
const storeInMemory = 8 << 20

// Store packs the traces of one report, and keeps all but the first few
// thousand on disk. Its file has no name, and goes when none of them is in use.
// The zero value is ready, and safe for concurrent use.
type Store struct {
	mu       sync.Mutex
	inMemory int
	file     *os.File
	onDisk   int64
}

// Pack returns the trace in its packed form.
func (s *Store) Pack(t *Trace) (*Packed, error) {
	data, err := json.Marshal(t)
	if err == nil {
		data, err = deflate(data)
	}
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.inMemory+len(data) <= storeInMemory {
		s.inMemory += len(data)
		return packedAt(bytes.NewReader(data), 0, len(data)), nil
	}
	packed, err := s.write(data)
	if err != nil {
		return nil, fmt.Errorf("cannot keep a trace: %w; set TMPDIR to a folder with room, or keep fewer traces", err)
	}
	return packed, nil
}

func (s *Store) write(data []byte) (_ *Packed, err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "agentidem-traces-"); err != nil {
			return nil, err
		}
		if err := os.Remove(s.file.Name()); err != nil {
			return nil, err
		}
	}
	if _, err := s.file.WriteAt(data, s.onDisk); err != nil {
		return nil, err
	}
	packed := packedAt(s.file, s.onDisk, len(data))
	s.onDisk += int64(len(data))
	return packed, nil
}
