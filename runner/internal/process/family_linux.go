package process

import (
	"slices"
	"sync"
)

// maxPasses bounds one listing on a machine where processes never stop ending.
const maxPasses = 50

// A family lists the descendants of a helper. Linux need not offer a list of a
// process's children, and reading every process's status takes milliseconds.
// But a stranger never becomes a descendant, so each is read only once.
type family struct {
	helper int

	mu        sync.Mutex
	strangers map[int]uint64 // the inode of each, by id
}

func newFamily(helper int) *family { return &family{helper: helper} }

// noteStrangers must be called before the helper has a child. Every process is
// a stranger then, which spares reading any of them.
func (f *family) noteStrangers() {
	entries, _ := listProc()
	f.mu.Lock()
	defer f.mu.Unlock()
	f.strangers = make(map[int]uint64, len(entries))
	for _, entry := range entries {
		f.strangers[entry.pid] = entry.inode
	}
}

// list returns the descendants, parents first. It leaves out the zombies that
// the helper is not about to reap. Sessions do not matter on Linux, where
// orphans remain descendants.
func (f *family) list(func(session int) bool) []Info {
	f.mu.Lock()
	defer f.mu.Unlock()
	ended := map[int]bool{}
	var found []Info
	for range maxPasses {
		var complete bool
		if found, complete = f.pass(ended); complete {
			break
		}
	}
	return slices.DeleteFunc(found, func(p Info) bool { return p.Zombie && p.Parent != f.helper })
}

// pass reads the processes that may be descendants. It is not complete if one
// ended meanwhile, since that one may have left a child that was not listed.
func (f *family) pass(ended map[int]bool) (found []Info, complete bool) {
	entries, _ := listProc()
	strangers := make(map[int]uint64, len(entries))
	inodes := map[int]uint64{}
	var table []Info
	complete = true
	for _, entry := range entries {
		if inode, ok := f.strangers[entry.pid]; ok && inode == entry.inode || entry.pid == f.helper {
			strangers[entry.pid] = entry.inode
			continue
		}
		p, err := Lookup(entry.pid)
		if (err != nil || p.Zombie) && !ended[entry.pid] {
			ended[entry.pid], complete = true, false
		}
		if err == nil && p.Session >= 0 { // a process that is being reaped has none
			table, inodes[p.PID] = append(table, p), entry.inode
		}
	}
	// A process is a stranger only if its whole ancestry shows it to be one.
	for _, p := range subtrees(table, func(p Info) bool {
		_, isStranger := strangers[p.Parent]
		return p.Parent != f.helper && (isStranger || p.Parent == 0)
	}) {
		strangers[p.PID] = inodes[p.PID]
	}
	f.strangers = strangers
	return Descendants(table, f.helper), complete
}
