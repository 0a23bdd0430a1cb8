package pool_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sluice-scheduler/sluice/cluster"
	"github.com/sluice-scheduler/sluice/scheduler"
	"github.com/sluice-scheduler/sluice/server/pool"
)

func TestStepsRunOneAtATime(t *testing.T) {
	p := pool.New(scheduler.Options{})
	defer p.Close()
	const callers, steps = 16, 200
	var next cluster.TaskID
	var group sync.WaitGroup
	for range callers {
		group.Go(func() {
			for range steps {
				var refused error
				err := p.Do(t.Context(), func(e *scheduler.Engine) {
					refused = e.Submit(next, cluster.TaskSpec{})
					next++
				})
				if err = errors.Join(err, refused); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	if next != callers*steps {
		t.Errorf("%d steps ran", next)
	}
}

func TestEachStepIsToldTheTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := pool.New(scheduler.Options{})
		defer p.Close()
		for id := range cluster.TaskID(3) {
			if err := p.Do(t.Context(), func(e *scheduler.Engine) {
				if err := e.Submit(id, cluster.TaskSpec{}); err != nil || e.Task(id).Since() != time.Duration(id)*time.Minute {
					t.Errorf("task %d came at %v: %v", id, e.Task(id).Since(), err)
				}
			}); err != nil {
				t.Error(err)
			}
			time.Sleep(time.Minute)
		}
	})
}

func TestAStepRunsWholeOrNotAtAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := pool.New(scheduler.Options{})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		never := func(*scheduler.Engine) { t.Error("a refused step ran") }

		finished, first := false, make(chan error, 1)
		go func() {
			first <- p.Do(ctx, func(*scheduler.Engine) {
				time.Sleep(time.Minute)
				finished = true
			})
		}()
		synctest.Wait()
		if err := p.Do(ctx, never); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("behind a long step: %v", err)
		}
		p.Close()
		if !finished {
			t.Error("Close did not wait for the step in progress")
		}
		if err := <-first; err != nil {
			t.Errorf("the step that had begun: %v", err)
		}
		if err := p.Do(t.Context(), never); !errors.Is(err, pool.ErrClosed) {
			t.Errorf("after Close: %v", err)
		}
	})
}
