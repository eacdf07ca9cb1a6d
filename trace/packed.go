package trace

import (
	"bytes"
	"compress/flate"
	"io"
	"sync"
)

// Packed is a finished Trace in a small fraction of its memory, so that a
// report can hold one for each of many cases. In JSON it is the trace itself.
type Packed struct{ deflated io.SectionReader }

// Each of these takes far more memory than most traces do.
var (
	compressors = sync.Pool{New: func() any {
		w, _ := flate.NewWriter(nil, flate.BestSpeed) // fails only on a bad level
		return w
	}}
	decompressors = sync.Pool{New: func() any { return flate.NewReader(bytes.NewReader(nil)) }}
)

func packedAt(from io.ReaderAt, offset int64, length int) *Packed {
	return &Packed{*io.NewSectionReader(from, offset, int64(length))}
}

// Unpack returns a new copy of the trace.
func (p *Packed) Unpack() (*Trace, error) {
	data, err := p.MarshalJSON()
	if err != nil {
		return nil, err
	}
	return Parse(data)
}

// MarshalJSON writes the trace.
func (p *Packed) MarshalJSON() ([]byte, error) {
	deflated := make([]byte, p.deflated.Size())
	if _, err := p.deflated.ReadAt(deflated, 0); err != nil {
		return nil, err
	}
	r := decompressors.Get().(io.Reader)
	defer decompressors.Put(r)
	if err := r.(flate.Resetter).Reset(bytes.NewReader(deflated), nil); err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}

// UnmarshalJSON keeps a trace's JSON, which Unpack checks.
func (p *Packed) UnmarshalJSON(data []byte) error {
	deflated, err := deflate(data)
	*p = *packedAt(bytes.NewReader(deflated), 0, len(deflated))
	return err
}

func deflate(data []byte) ([]byte, error) {
	var out bytes.Buffer
	w := compressors.Get().(*flate.Writer)
	defer compressors.Put(w)
	w.Reset(&out)
	if _, err := w.Write(data); err != nil {
		return nil, err
	}
	err := w.Close()
	return bytes.Clone(out.Bytes()), err
}
