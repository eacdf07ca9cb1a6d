package function

import (
	"math"
	"sync"
)

// lane is the calls that a Python target's process tells of without waiting.
// A call that does wait says how many messages went down the lane before it,
// which keeps the two in order.
type lane struct {
	mu       sync.Mutex
	advanced sync.Cond
	handled  int

	open map[string]*call // used only by the goroutine that reads the lane
}

func (l *lane) await(count int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.open != nil && l.handled < count {
		l.advanced.Wait()
	}
}

func (l *lane) update(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
	l.advanced.Broadcast()
}

// openLane starts the count for a new process. It returns, for each name with
// a fault to come, how many calls need not wait; or nil if all must, because
// the process cannot know the counts or the order by itself.
func (s *session) openLane(firstRun bool) map[string]int {
	s.lane.update(func() { s.lane.handled, s.lane.open = 0, map[string]*call{} })
	if firstRun || len(s.service.scenario.Services) > 0 || s.service.callsFromOthers.Load() {
		return nil
	}
	return s.world.Gate.Pauses()
}

func (s *session) fromLane(n notice) {
	if n.Type == typeBegin {
		c := s.begin(n.callID, n.message, nil)
		if s.lane.open[c.id], c.began = c, n.at; c.Faulted() {
			s.world.Gate.Doubtf("the fault missed %s, because another process called it in this run and in no earlier one: make the target do the same on every run", c.name)
		}
	} else if c := s.lane.open[n.callID]; c != nil {
		s.complete(c, n.message)
		c.Backdate(c.began, n.at)
	}
	s.lane.update(func() { s.lane.handled++ })
}

func (s *session) complete(c *call, end *message) {
	c.Complete(s.outcome(c, end))
	s.finish(c, end)
	delete(s.lane.open, c.id)
}

// closeLane takes in the batch that the process had not sent, and ends the calls that it was in.
func (s *session) closeLane(batch batchFile, notices *noticeParser) {
	unsent, err := batch.take(s.lane.handled)
	for i := 0; i < len(unsent) && err == nil; i++ {
		var n notice
		if n, err = notices.parse(unsent[i]); err == nil {
			s.fromLane(n)
		}
	}
	if err != nil {
		s.world.Gate.Errorf("cannot read the last calls of the target: %v", err)
	}
	for _, c := range s.lane.open {
		s.complete(c, nil)
	}
	s.lane.update(func() { s.lane.handled = math.MaxInt })
}
