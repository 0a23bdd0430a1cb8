package firmament

import (
	"context"
	"slices"
	"time"
)

// How long Poseidon is given to work through a reply. It queues each delta for a
// rate-limited binder, so a long reply takes longer. The cap keeps its workers,
// which wait for us, from standing still.
const (
	graceBase   = 10 * time.Millisecond
	gracePerPod = time.Millisecond
	graceLimit  = 2 * time.Second
)

// flight is a reply that the client may still be handling.
//
// Poseidon forgets a task or node as soon as we acknowledge its removal, and exits
// if it then meets it in a delta. So while a reply that names pods is in flight,
// those acknowledgements wait. Other clients never do.
type flight struct {
	number uint32
	until  time.Time
	// handled is closed by the next Schedule. It is nil if the reply names no pod.
	handled chan struct{}
}

// follow ends the flight, and begins that of the next reply.
func (f *flight) follow(pods int) {
	if f.handled != nil {
		close(f.handled)
	}
	*f = flight{number: f.number + 1}
	if pods > 0 {
		f.until = time.Now().Add(min(graceBase+time.Duration(pods)*gracePerPod, graceLimit))
		f.handled = make(chan struct{})
	}
}

func (f *flight) isOver() bool { return f.handled == nil || !time.Now().Before(f.until) }

// await returns when the flight is over or ctx ends.
func (f *flight) await(ctx context.Context) {
	if f.isOver() {
		return
	}
	select {
	case <-f.handled:
	case <-time.After(time.Until(f.until)):
	case <-ctx.Done():
	}
}

// flightOf returns a copy of the flight that places or deletes one of the claim's
// pods, or nil. A pod that has ended has left its PLACE behind, but it may have
// ended before its PREEMPT was read.
func (st *state) flightOf(c *claim) *flight {
	named := c.deletedIn == st.latest.number || slices.ContainsFunc(c.holders, func(h holder) bool {
		task := &st.slots.all[h.id]
		return !h.released && task.isPod && task.reply == st.latest.number
	})
	if named && !st.latest.isOver() {
		return new(st.latest)
	}
	return nil
}
