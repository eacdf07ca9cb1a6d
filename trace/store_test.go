package trace

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFullStoreKeepsTracesWholeInAFileWithNoName(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	store := &Store{inMemory: storeInMemory - 300}
	var kept []*Packed
	for i := range 20 {
		packed, err := store.Pack(&Trace{SchemaVersion: SchemaVersion, ID: fmt.Sprint("trace ", i), Target: "a", Operations: []Operation{}})
		if err != nil {
			t.Fatal(err)
		}
		kept = append(kept, packed)
	}
	if left, _ := os.ReadDir(folder); store.onDisk == 0 || len(left) > 0 {
		t.Errorf("%d bytes on disk, and the folder holds %v", store.onDisk, left)
	}
	for i, packed := range append(kept, kept...) {
		if got, err := packed.Unpack(); err != nil || got.ID != fmt.Sprint("trace ", i%len(kept)) {
			t.Errorf("trace %d: %v, %v", i, got, err)
		}
	}
}

func TestAStoreWithNoFolderSaysWhatToDo(t *testing.T) {
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "missing"))
	store := &Store{inMemory: storeInMemory}
	if _, err := store.Pack(&Trace{}); err == nil || !strings.Contains(err.Error(), "set TMPDIR") {
		t.Error(err)
	}
}
