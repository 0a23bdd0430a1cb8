package scheduler

type repairer struct{}

func (e *Engine) repair() bool { return false }
