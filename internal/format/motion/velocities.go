package motion

import (
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// differentiate computes each velocity whose position the clip has, and names their columns. No difference reaches
// across the clip's ends, so the seam of a loop gives no spike.
func (c *Clip) differentiate(joints, bodies []string, difference pb.Velocities_Difference) (columns []string) {
	set := func(name string, values []float64) {
		c.set(name, values)
		columns = append(columns, name)
	}
	for _, joint := range joints {
		set(joint+contract.JointVelSuffix, c.derivative(c.values[joint], difference))
	}
	for _, body := range bodies {
		for axis, position := range c.Group(body, contract.PosSuffixes) {
			set(body+contract.LinVelSuffixes[axis], c.derivative(position, difference))
		}
		if orientation := c.Group(body, contract.QuatSuffixes); orientation != nil {
			for axis, spin := range c.spin(orientation, difference) {
				set(body+contract.AngVelSuffixes[axis], spin)
			}
		}
	}
	return columns
}

// eachSpan gives the two frames that each one's velocity is taken from, and the inverse of the time between them.
func (c *Clip) eachSpan(difference pb.Velocities_Difference, visit func(frame, before, after int, rate float64)) {
	hz := contract.Float(c.Hz)
	last := c.Frames - 1
	for frame := range c.Frames {
		before, after := max(frame-1, 0), min(frame+1, last)
		switch difference {
		case pb.Velocities_FORWARD:
			before = max(after-1, 0)
		case pb.Velocities_BACKWARD:
			after = min(before+1, last)
		}
		visit(frame, before, after, hz/float64(max(1, after-before)))
	}
}

func (c *Clip) derivative(values []float64, difference pb.Velocities_Difference) []float64 {
	out := make([]float64, c.Frames)
	c.eachSpan(difference, func(frame, before, after int, rate float64) {
		out[frame] = (values[after] - values[before]) * rate
	})
	return out
}

// Spin gives the angular velocity of an orientation, in the world's axes, by central differences.
func (c *Clip) Spin(orientation [][]float64) [][]float64 {
	return c.spin(orientation, pb.Velocities_CENTRAL)
}

func (c *Clip) spin(orientation [][]float64, difference pb.Velocities_Difference) [][]float64 {
	spin := newColumns(3, c.Frames)
	c.eachSpan(difference, func(frame, before, after int, rate float64) {
		velocity := quaternionAt(orientation, before).RotationTo(quaternionAt(orientation, after)).Scale(rate)
		setFrame(spin, frame, velocity[:])
	})
	return spin
}

// sampleVelocities gives a resampled clip the velocities that a motion library computes at the original's rate.
func (c *Clip) sampleVelocities(out *Clip, at timeline, target *Target) error {
	rule := target.playback().Velocities
	if c.Rules.End != "" {
		out.Note("it has been resampled before, and its velocities depend on its rate: start from the original clip")
	}
	own, err := c.timeline(c.Hz, target, false)
	if err != nil {
		return err
	}
	original, err := c.poses(own, target)
	if err != nil {
		return err
	}
	joints, bodies := target.parts(original)
	for _, name := range original.differentiate(joints, bodies, rule.Difference) {
		smooth := averaged(original.values[name], rule)
		values := make([]float64, len(at.samples))
		for k, moment := range at.samples {
			if rule.BetweenFrames == pb.Velocities_HELD && moment.share < 1 {
				moment.share = 0
			}
			moment.share = min(moment.share, 1)
			values[k] = at.speed * moment.of(smooth)
		}
		out.set(name, values)
	}
	return nil
}

// averaged gives the mean of the frames around each one.
func averaged(values []float64, rule *pb.Velocities) []float64 {
	if rule.AverageFrames == 0 {
		return values
	}
	reach := int(rule.AverageFrames / 2)
	padded := func(frame int) float64 {
		inside := min(max(frame, 0), len(values)-1)
		if inside != frame && rule.BeyondEnds == pb.Velocities_ZEROS {
			return 0
		}
		return values[inside]
	}
	sum := 0.0
	for frame := -reach; frame < reach; frame++ {
		sum += padded(frame)
	}
	out := make([]float64, len(values))
	for frame := range out {
		sum += padded(frame + reach)
		out[frame] = sum / float64(rule.AverageFrames)
		sum -= padded(frame - reach)
	}
	return out
}
