package blob

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"
)

// Whatever a pack holds, a content comes out of it whole or not at all.
func FuzzPack(f *testing.F) {
	name := Sum([]byte("abc"))
	sound := append([]byte("abc"), name[:]...)
	for _, number := range []uint32{0, 3, 1} {
		sound = binary.BigEndian.AppendUint32(sound, number)
	}
	f.Add(sound)
	f.Add(sound[1:])
	f.Add(append([]byte("x"), sound[1:]...))
	f.Add([]byte{0xff, 0xff, 0xff, 0xff})
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, pack []byte) {
		if err := os.WriteFile(filepath.Join(dir, "a"+packSuffix), pack, 0o600); err != nil {
			t.Fatal(err)
		}
		store, err := Open(dir)
		if err != nil {
			t.Fatal(err)
		}
		defer store.Close()
		has := store.Has(name)
		data, err := store.Read(name)
		if has != (err == nil) || has && string(data) != "abc" || !has && string(pack) == string(sound) {
			t.Errorf("Has is %v, and Read gave %q, %v", has, data, err)
		}
	})
}
