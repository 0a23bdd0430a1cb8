package firmament

import "fmt"

// Reply is any of the API's reply codes.
type Reply interface {
	TaskReplyType | NodeReplyType | TaskInfoReplyType | ServingStatus
	fmt.Stringer
}

// RefusedError reports a call that the scheduler understood and declined.
// It is comparable, so [errors.Is] matches it against the values below.
type RefusedError[R Reply] struct{ Reply R }

func (e RefusedError[R]) Error() string { return "scheduler replied " + e.Reply.String() }

// The refusals that a scheduler may give.
var (
	ErrTaskNotFound         error = RefusedError[TaskReplyType]{TaskReplyType_TASK_NOT_FOUND}
	ErrJobNotFound          error = RefusedError[TaskReplyType]{TaskReplyType_TASK_JOB_NOT_FOUND}
	ErrTaskAlreadySubmitted error = RefusedError[TaskReplyType]{TaskReplyType_TASK_ALREADY_SUBMITTED}
	ErrTaskStateNotCreated  error = RefusedError[TaskReplyType]{TaskReplyType_TASK_STATE_NOT_CREATED}
	ErrNodeNotFound         error = RefusedError[NodeReplyType]{NodeReplyType_NODE_NOT_FOUND}
	ErrNodeAlreadyExists    error = RefusedError[NodeReplyType]{NodeReplyType_NODE_ALREADY_EXISTS}
	ErrTaskInfoNotAdded     error = RefusedError[TaskInfoReplyType]{TaskInfoReplyType_TASKINFO_SUBMIT_FAILED}
	ErrTaskInfoNotRemoved   error = RefusedError[TaskInfoReplyType]{TaskInfoReplyType_TASKINFO_REMOVE_FAILED}
	ErrNotServing           error = RefusedError[ServingStatus]{ServingStatus_NOT_SERVING}
)

// expect gives the error of a call that should have been answered with want.
func expect[R Reply](want, got R, err error) error {
	if err == nil && got != want {
		return RefusedError[R]{got}
	}
	return err
}
