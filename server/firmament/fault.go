package firmament

import (
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// fault is a flaw in a request. Its path gains a level from each translator that
// it passes on the way out, so a sound request builds no path at all.
type fault struct{ field, problem string }

func (f *fault) in(field string) *fault { return &fault{field + "." + f.field, f.problem} }

func (f *fault) at(list string, i int) *fault { return f.in(fmt.Sprintf("%s[%d]", list, i)) }

func (f *fault) status() error { return status.Error(codes.InvalidArgument, f.field+": "+f.problem) }

// unknown is the fault of a field whose value is none of those allowed.
func unknown(field, value, allowed string) *fault {
	return &fault{field, fmt.Sprintf("is %.64q, which is not %s", value, allowed)}
}
