package policy

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
)

// Why a robot was stopped. Test for them with [errors.Is].
// An error of the robot's own, of the network or of a context is wrapped too.
var (
	ErrNotFinite  = errors.New(string(ir.NotFinite))
	ErrNotUnit    = errors.New(string(ir.NotUnit))
	ErrStale      = errors.New(string(ir.Stale))
	ErrLate       = errors.New(string(ir.Late))
	ErrTilted     = errors.New(string(ir.Tilted))
	ErrOutOfRange = errors.New(string(ir.OutOfRange))
	ErrNotReady   = errors.New(string(ir.NotReady))
	ErrNotWarm    = errors.New(string(ir.NotWarm))
	ErrBadPixels  = errors.New(string(ir.BadPixels))
	ErrBadDepth   = errors.New(string(ir.BadDepth))
	ErrNoPicture  = errors.New("gave no picture of its name and size")
	ErrPanic      = errors.New("panic")
)

// ErrNoCommand means that nothing safe is known yet, as before the first measurement. Send nothing.
var ErrNoCommand = errors.New("there is no command to send yet")

var sentinels = map[ir.Problem]error{
	ir.NotFinite:  ErrNotFinite,
	ir.NotUnit:    ErrNotUnit,
	ir.Stale:      ErrStale,
	ir.Late:       ErrLate,
	ir.Tilted:     ErrTilted,
	ir.OutOfRange: ErrOutOfRange,
	ir.NotReady:   ErrNotReady,
	ir.NotWarm:    ErrNotWarm,
	ir.BadPixels:  ErrBadPixels,
	ir.BadDepth:   ErrBadDepth,
}

// explain turns a failed check into an error that lasts, and names the joint and the value if it has them.
func (c *Controller) explain(err error) error {
	failure, ok := errors.AsType[*ir.Failure](err)
	if !ok {
		return err
	}
	check := failure.Check
	culprit := failure.Culprit(contract.Names(c.lowered.Contract.Robot.Joints))
	return fmt.Errorf("%s %w%s%s", check.Subject, sentinels[check.Problem], check.Detail, culprit)
}

// catch is deferred, to turn a panic into an error.
func catch(err *error) {
	if raised := recover(); raised != nil {
		*err = fmt.Errorf("%w: %v\n%s", ErrPanic, raised, debug.Stack())
	}
}
