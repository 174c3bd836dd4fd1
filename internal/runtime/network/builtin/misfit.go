package builtin

import (
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
)

// Misfit says why no executor could run a graph with the tensors given. Any other error is a limit of this one.
type Misfit string

func (m Misfit) Error() string { return string(m) }

// requireFit is require for what ONNX itself demands.
func requireFit(holds bool, format string, args ...any) {
	if !holds {
		panic(Misfit(fmt.Sprintf(format, args...)))
	}
}

// refusal makes an error of a panic in the translation of a node, or of the outputs if that is nil.
func refusal(raised any, at *onnxpb.Node) error {
	// The IR's builder panics only on shapes that do not fit.
	cause, misfit := strings.CutPrefix(fmt.Sprint(raised), "ir: ")
	if _, stated := raised.(Misfit); stated {
		misfit = true
	}
	switch {
	case misfit && at != nil:
		return Misfit(fmt.Sprintf("in the %s node %.60q, %s", at.GetOpType(), at.Output[0], cause))
	case misfit:
		return Misfit(cause)
	case at != nil:
		return fmt.Errorf("it cannot run the %s node %.60q: %s", at.GetOpType(), at.Output[0], cause)
	}
	return fmt.Errorf("%s", cause)
}
