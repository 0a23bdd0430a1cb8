// Package pool runs a scheduling engine on a goroutine of its own.
//
// The engine has no locks, so all work on it is a step that [Pool.Do] hands to
// that goroutine. Steps run one at a time, and each runs whole or not at all. A
// front end that touches its own tables only inside steps therefore needs no
// locks either, and its tables always agree with the engine. The engine is told the
// time before each step.
//
// A panic in a step is not recovered: an engine in an unknown state must stop
// rather than place wrongly.
package pool

import (
	"context"
	"errors"
	"time"

	"github.com/sluice-scheduler/sluice/scheduler"
)

// ErrClosed is the error of a step that came after [Pool.Close].
var ErrClosed = errors.New("the scheduler is shutting down")

// Pool is a set of machines with an engine of its own. It is safe for
// concurrent use.
type Pool struct {
	steps   chan step
	closing chan struct{}
	closed  chan struct{}
}

type step struct {
	run  func(*scheduler.Engine)
	done chan struct{}
}

// New starts a pool with no machines. The caller must close it.
func New(options scheduler.Options) *Pool {
	p := &Pool{steps: make(chan step), closing: make(chan struct{}), closed: make(chan struct{})}
	go p.serve(scheduler.New(options))
	return p
}

// Do runs a step and waits for it. An error means that the step did not run;
// once it has begun, Do waits for its end whatever becomes of ctx. The step must
// not keep the engine, or call the pool.
func (p *Pool) Do(ctx context.Context, run func(*scheduler.Engine)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s := step{run, make(chan struct{})}
	select {
	case p.steps <- s:
		<-s.done
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-p.closed:
		return ErrClosed
	}
}

// Close waits for the step in progress and stops the pool. Call it once.
func (p *Pool) Close() {
	close(p.closing)
	<-p.closed
}

func (p *Pool) serve(engine *scheduler.Engine) {
	defer close(p.closed)
	for {
		select {
		case s := <-p.steps:
			engine.SetTime(time.Now())
			s.run(engine)
			close(s.done)
		case <-p.closing:
			return
		}
	}
}
