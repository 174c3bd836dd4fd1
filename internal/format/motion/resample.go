package motion

import (
	"maps"
	"math"
	"math/big"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
)

// Resample gives the clip at another rate: floor(T * hz) + 1 frames, where T is the time of its last.
// target, unless it is nil, binds the joints and asks for bodies. Velocities are computed anew.
func (c *Clip) Resample(hz *big.Rat, target *Target) (*Clip, error) {
	if err := c.checkStart(target); err != nil {
		return nil, err
	}
	joints, bodies := c.Parts()
	if target != nil {
		if err := target.bind(c); err != nil {
			return nil, err
		}
		joints, bodies = target.parts(c)
	}
	// A body has a position, a quaternion and two velocities.
	const perBody = 3 + 4 + 3 + 3
	mostColumns := len(c.names) + len(joints) + perBody*(len(bodies)+len(target.bodies()))
	out, samples, err := c.timeline(hz, mostColumns)
	if err != nil {
		return nil, err
	}
	isJoint := contract.Positions(joints)
	for _, name := range c.names {
		values := c.values[name]
		if _, ok := isJoint[name]; ok {
			values, err = c.unwrapped(name, target, out)
			if err != nil {
				return nil, err
			}
		}
		out.set(name, interpolate(values, samples))
	}
	for _, body := range bodies {
		if orientation := c.Group(body, contract.QuatSuffixes); orientation != nil {
			out.setGroup(body, contract.QuatSuffixes, slerp(orientation, samples))
		}
	}
	if target != nil {
		if err := target.addBodies(out); err != nil {
			return nil, err
		}
		_, bodies = target.parts(out)
	}
	stored := maps.Clone(out.values)
	out.differentiate(joints, bodies)
	out.noteJointSpeeds(joints)
	out.noteRootUnits()
	out.noteReplacedVelocities(stored)
	return out, nil
}

// sample is a moment in a clip: a frame, and a share of the way to the next.
type sample struct {
	frame int
	share float64
}

// timeline works in exact fractions, so that a frame which falls on the end is never lost to rounding.
func (c *Clip) timeline(hz *big.Rat, columns int) (*Clip, []sample, error) {
	step := new(big.Rat).Quo(c.Hz, hz)
	last := new(big.Int).Mul(big.NewInt(int64(c.Frames-1)), step.Denom())
	last.Quo(last, step.Num())
	mostFrames := big.NewInt(int64(4 * MaxValues / max(1, columns)))
	if last.Cmp(mostFrames) >= 0 || !contract.RateFits(hz) {
		return nil, nil, c.Refuse(finding.TooLarge, "",
			"at %.6g Hz it would have over %d values, or a rate that is no fraction of whole numbers up to %d",
			contract.Float(hz), 4*MaxValues, contract.MaxRatePart)
	}
	samples := make([]sample, last.Int64()+1)
	var whole, rest big.Int
	for k := range samples {
		whole.QuoRem(whole.Mul(big.NewInt(int64(k)), step.Num()), step.Denom(), &rest)
		samples[k] = sample{int(whole.Int64()), contract.Float(new(big.Rat).SetFrac(&rest, step.Denom()))}
	}
	out := New(c.Path, len(samples))
	out.Hz = hz
	out.Notes = slices.Clone(c.Notes)
	out.SpinsInOwnAxes = c.SpinsInOwnAxes
	out.mayStartTilted = c.mayStartTilted
	return out, samples, nil
}

// unwrapped takes each whole turn out of an angle that jumps by over half a turn between two frames.
// It notes that in out.
func (c *Clip) unwrapped(joint string, target *Target, out *Clip) ([]float64, error) {
	values := c.values[joint]
	// What was kept within one turn cannot be larger.
	if slices.Min(values) < -2*math.Pi-1e-3 || slices.Max(values) > 2*math.Pi+1e-3 {
		return values, nil
	}
	var unwrapped []float64
	turns := 0.0
	for k := 1; k < len(values); k++ {
		if jump := values[k] - values[k-1]; math.Abs(jump) > math.Pi {
			if target.hasLimits(joint) {
				return nil, c.Refuse(finding.Invalid, "",
					"%s jumps from %.3g to %.3g at frame %d, and does not turn freely",
					joint, values[k-1], values[k], k)
			}
			turns -= math.Round(jump / (2 * math.Pi))
			if unwrapped == nil {
				unwrapped = slices.Clone(values)
				out.Note("%s was unwrapped, as it jumps by a turn at frame %d", joint, k)
			}
		}
		if unwrapped != nil {
			unwrapped[k] += 2 * math.Pi * turns
		}
	}
	if unwrapped == nil {
		return values, nil
	}
	return unwrapped, nil
}

func interpolate(values []float64, samples []sample) []float64 {
	out := make([]float64, len(samples))
	for k, at := range samples {
		out[k] = values[at.frame]
		if at.share > 0 {
			out[k] += at.share * (values[at.frame+1] - out[k])
		}
	}
	return out
}

// slerp also keeps the sign from one frame to the next.
func slerp(orientation [][]float64, samples []sample) [][]float64 {
	out := newColumns(4, len(samples))
	last := quaternionAt(orientation, 0)
	for k, at := range samples {
		q := quaternionAt(orientation, at.frame).Unit()
		if at.share > 0 {
			q = q.Slerp(quaternionAt(orientation, at.frame+1).Unit(), at.share)
		}
		last = q.Near(last)
		setFrame(out, k, last[:])
	}
	return out
}

// differentiate takes central differences, and one-sided ones at the ends.
func (c *Clip) differentiate(joints, bodies []string) {
	for _, joint := range joints {
		c.set(joint+contract.JointVelSuffix, c.derivative(c.values[joint]))
	}
	for _, body := range bodies {
		for axis, position := range c.Group(body, contract.PosSuffixes) {
			c.set(body+contract.LinVelSuffixes[axis], c.derivative(position))
		}
		if orientation := c.Group(body, contract.QuatSuffixes); orientation != nil {
			c.setGroup(body, contract.AngVelSuffixes, c.Spin(orientation))
		}
	}
}

// eachSpan gives the frames around each one, and the inverse of the time between them.
func (c *Clip) eachSpan(visit func(frame, before, after int, rate float64)) {
	hz := contract.Float(c.Hz)
	for frame := range c.Frames {
		before, after := max(frame-1, 0), min(frame+1, c.Frames-1)
		visit(frame, before, after, hz/float64(max(1, after-before)))
	}
}

func (c *Clip) derivative(values []float64) []float64 {
	out := make([]float64, c.Frames)
	c.eachSpan(func(frame, before, after int, rate float64) { out[frame] = (values[after] - values[before]) * rate })
	return out
}

// Spin gives the angular velocity of an orientation, in the world's axes.
func (c *Clip) Spin(orientation [][]float64) [][]float64 {
	spin := newColumns(3, c.Frames)
	c.eachSpan(func(frame, before, after int, rate float64) {
		velocity := quaternionAt(orientation, before).RotationTo(quaternionAt(orientation, after)).Scale(rate)
		setFrame(spin, frame, velocity[:])
	})
	return spin
}
