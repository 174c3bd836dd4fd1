package health

import (
	"fmt"
	"math"

	"github.com/lockstep/lockstep/cmd/internal/verify/state"
)

// IsSaturated reports whether a torque counts as being at a limit.
func IsSaturated(torque, limit float64) bool {
	const share = 0.98
	return math.Abs(torque) >= share*limit
}

// saturation finds a motor that is at its limit for longer than a stride's peak.
func (w *window) saturation(i int) []sign {
	const leastShare = 0.6
	joint := w.contract.Robot.Joints[i]
	limit := effort(joint)
	atLimit := w.where(func(s *state.State) bool { return IsSaturated(s.Joints[i].Torque, limit) })
	if !w.lasts(len(atLimit), leastShare) {
		return nil
	}
	share := float64(len(atLimit)) / float64(len(w.judged()))
	return sign{
		joint:    joint.Name,
		severity: share,
		text: fmt.Sprintf("%s saturates: it is at its limit of %s on %.0f%% of the ticks of its worst %.2g s",
			joint.Name, torqueText(joint, limit), 100*share, float64(len(w.judged()))*w.dt),
		advice: "the motor has no torque to spare. Check the load, the gains and the size of the targets, " +
			"and that training had the same torque limit",
	}.during(atLimit)
}
