package fromlog

import (
	"cmp"
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// findLimits tells a clip of the action from one of the target, and both from a limit on the torque.
func (r *recovery) findLimits(a *action, d *drive) {
	if d.Clip != nil {
		d.splitClip(r.slack, r.env.ActionClip)
	}
	if a.ema != 0 {
		return
	}
	unlimited := r.after(a.delay+a.idle, r.Earlier(d.Values, a.delay))
	for tick, base := range r.baseOf(d) {
		unlimited[tick] = base + valueOf(d.Origin, unlimited[tick])
	}
	torques := r.torques(d)
	_, most := extent(torques)
	for tick, target := range d.targets {
		if r.isAtTorque(torques[tick], most) && math.Abs(target-unlimited[tick]) > 30*r.slack {
			d.effort = series.Significant(most, 3)
			unlimited[tick] = math.NaN()
		}
	}
	if clip := r.clipOf(d.targets, unlimited, origin.Identity); clip != nil {
		d.targetClip = clip
	}
}

// splitClip takes a bound for the action's if it is the stated one or a plain number there. Either way the targets
// are the same.
func (d *drive) splitClip(slack, stated float64) {
	for _, bound := range []*float64{d.Clip.Min, d.Clip.Max} {
		if bound == nil {
			continue
		}
		isUpper := bound == d.Clip.Max
		raw := (*bound - d.Offset) / d.Slope
		plain := series.Significant(raw, 2)
		switch {
		case stated > 0 && math.Abs(math.Abs(raw)-stated) <= 1e-4*stated:
			d.clip = withBound(d.clip, isUpper == (d.Slope > 0), math.Copysign(stated, raw))
		case d.base != "" || math.Abs(plain-raw)*math.Abs(d.Slope) <= 2*slack && d.Line != origin.Identity:
			d.clip = withBound(d.clip, isUpper == (d.Slope > 0), series.Plainest(raw, 2*slack/math.Abs(d.Slope)))
		default:
			d.targetClip = withBound(d.targetClip, isUpper, *bound)
		}
	}
}

func withBound(limits *pb.Range, isUpper bool, bound float64) *pb.Range {
	limits = cmp.Or(limits, &pb.Range{})
	if isUpper {
		return &pb.Range{Min: limits.Min, Max: &bound}
	}
	return &pb.Range{Min: &bound, Max: limits.Max}
}

// sharedClip gives the clip that two or more joints reach, if all that reach one agree on its size, and else nil.
func sharedClip(clips []*pb.Range) (shared *pb.Range) {
	var sizes []float64
	count := 0
	for _, clip := range clips {
		if clip == nil {
			continue
		}
		count++
		if clip.Min != nil {
			shared, sizes = withBound(shared, false, *clip.Min), append(sizes, -*clip.Min)
		}
		if clip.Max != nil {
			shared, sizes = withBound(shared, true, *clip.Max), append(sizes, *clip.Max)
		}
	}
	if count < 2 || slices.Min(sizes) != slices.Max(sizes) {
		return nil
	}
	return shared
}

// widenActionClip gives every joint the clip that some share, unless one of them is seen to pass it.
func (r *recovery) widenActionClip(a *action) {
	shared := sharedClip(lists.Map(a.driven(), func(d *drive) *pb.Range { return d.clip }))
	passes := func(d *drive) bool {
		raw := r.after(a.idle, d.Values)
		return !r.holds(clipped(raw, d.clip), raw, origin.Origin{Line: origin.Identity, Clip: shared})
	}
	if shared != nil && !slices.ContainsFunc(a.driven(), passes) {
		for _, d := range a.driven() {
			d.clip = shared
		}
	}
}

func clipped(values []float64, limits *pb.Range) []float64 {
	o := origin.Origin{Line: origin.Identity, Clip: limits}
	return lists.Map(values, func(v float64) float64 { return valueOf(o, v) })
}

// torques gives the size of the torque that each command of a joint asks for. It is unknown without the gains.
func (r *recovery) torques(d *drive) []float64 {
	kp, kd := r.perJoint("kp")[d.joint], r.perJoint("kd")[d.joint]
	position, velocity := r.perJoint(contract.JointPos)[d.joint], r.perJoint(contract.JointVel)[d.joint]
	torques := series.Unknown(len(r.ticks))
	if kp == nil || kd == nil || position == nil || velocity == nil {
		return torques
	}
	for tick, target := range d.targets {
		switch d.mode {
		case "position":
			torques[tick] = math.Abs(kp[tick]*(target-position[tick]) - kd[tick]*velocity[tick])
		case "velocity":
			torques[tick] = math.Abs(kd[tick] * (target - velocity[tick]))
		}
	}
	return torques
}

func (r *recovery) isAtTorque(torque, limit float64) bool {
	return math.Abs(torque-limit) <= 1e-3*limit
}
