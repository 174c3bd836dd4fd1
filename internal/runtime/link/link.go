// Package link holds what every transport has to watch: how old the state is, and who else commands the motors.
package link

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Patience is how long a transport waits for its peer to appear or to answer.
const Patience = 5 * time.Second

// The number of readers that a writer of commands waits for. A process that has claimed the motors is one too, as it
// listens for other programs.
const (
	RobotAlone       = 1
	RobotAndClaimant = 2
)

// Await reports whether a condition has come true within a time.
func Await(ctx context.Context, longest time.Duration, isTrue func() bool) bool {
	for start := time.Now(); !isTrue(); time.Sleep(5 * time.Millisecond) {
		if time.Since(start) > longest || ctx.Err() != nil {
			return false
		}
	}
	return true
}

// Arrivals times one source of state. Its owner locks it.
type Arrivals struct {
	last time.Time
	// gap is the longest time between two arrivals since Age was last asked.
	gap time.Duration
}

// Note takes an arrival.
func (a *Arrivals) Note(now time.Time) {
	if a.HasAny() {
		a.gap = max(a.gap, now.Sub(a.last))
	}
	a.last = now
}

// HasAny reports whether anything has arrived.
func (a *Arrivals) HasAny() bool { return !a.last.IsZero() }

// Age gives that of the last arrival. Its error tells, once, of a gap of over a limit that has ended: a loop that did
// not read meanwhile would otherwise go on with a robot that has moved.
func (a *Arrivals) Age(now time.Time, limit time.Duration) (time.Duration, error) {
	gap := a.gap
	a.gap = 0
	if gap > limit {
		return now.Sub(a.last), fmt.Errorf("the link dropped for %.2f s, and has returned", gap.Seconds())
	}
	return now.Sub(a.last), nil
}

// OldestState is the age at which a contract's guards take a state for stale.
func OldestState(c *pb.Contract) time.Duration {
	const longest = 1e6
	return time.Duration(min(c.Deployment.Guards.StateAgeSeconds, longest) * float64(time.Second))
}

// The errors of a transport that may not send.
var (
	ErrRival     = errors.New("another program commands the motors")
	ErrUnheard   = errors.New("nothing subscribes, with a matching type and reliability, to")
	ErrUnclaimed = errors.New("the motors have not been claimed")
)

// Rival notices the commands of other programs. Any goroutine may use it.
type Rival struct{ heard atomic.Pointer[time.Time] }

// quietTime is how long no other command must have been heard, before ours are sent.
const quietTime = 200 * time.Millisecond

// Note takes such a command.
func (r *Rival) Note() { r.heard.Store(new(time.Now())) }

// Err is ErrRival while one is sending.
func (r *Rival) Err() error {
	if heard := r.heard.Load(); heard != nil && time.Since(*heard) < quietTime {
		return ErrRival
	}
	return nil
}

// Listen gives another program the time to be found and heard.
func (r *Rival) Listen(ctx context.Context) error {
	const listening = 600 * time.Millisecond
	if Await(ctx, listening, func() bool { return r.Err() != nil }) {
		return ErrRival
	}
	return context.Cause(ctx)
}

// Check lists why no transport could carry a contract.
func Check(c *pb.Contract) (findings finding.List) {
	if c.GetDeployment().GetGuards() == nil {
		findings.Add(finding.MetadataGap, "deployment.stop", "not stated: what is the robot sent when it is stopped?").
			WithHint(contract.StopHint)
	}
	if channels := contract.Names(c.GetAction().GetChannels()); len(channels) > 0 {
		findings.Add(finding.ActionMode, "action.channels", "the bus cannot carry %s", finding.Some(channels, 3))
	}
	return findings
}

// PutQuaternion gives a quaternion in the order that the deployment states for the hardware.
func PutQuaternion(c *pb.Contract, to []float32, w, x, y, z float32) {
	if c.Deployment.Quaternion == pb.Deployment_XYZW {
		w, x, y, z = x, y, z, w
	}
	to[0], to[1], to[2], to[3] = w, x, y, z
}

// Unknown stands for a value that the robot has not given.
var Unknown = float32(math.NaN())
