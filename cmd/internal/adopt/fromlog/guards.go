package fromlog

import (
	"math"

	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/format/trace"
)

// forgetBlends takes the commands out of the ticks on which the guards blend the policy in, as they are not its own.
// A blend lasts while the gains change, and at least as long as the usual one.
func (l *log) forgetBlends() {
	const usualSeconds, longestSeconds = 0.25, 5
	blend := int(usualSeconds/l.header.Dt) + 1
	for _, gains := range origin.Columns(l.ticks, "kp") {
		for tick, change := range l.Changes(gains) {
			if math.Abs(change) > 0 && float64(l.age(tick))*l.header.Dt < longestSeconds {
				blend = max(blend, l.age(tick))
			}
		}
	}
	for at := range l.ticks {
		for _, key := range trace.JointKeys {
			if l.age(at) < blend {
				l.ticks[at] = l.ticks[at].With(key, nil)
			}
		}
	}
}

// limitedByGuards gives, for each driven joint, the ticks on which its command asks for the most torque that it ever
// does. The guards may have cut those short.
func (r *recovery) limitedByGuards() map[string][]bool {
	limited := map[string][]bool{}
	if !r.isGuarded || r.action == nil {
		return limited
	}
	for _, d := range r.action.driven() {
		torques := r.torques(d)
		_, most := extent(torques)
		limited[d.joint] = lists.Map(torques, func(torque float64) bool { return r.isAtTorque(torque, most) })
	}
	return limited
}
