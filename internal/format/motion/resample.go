package motion

import (
	"maps"
	"math"
	"math/big"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Resample gives the clip at another rate: floor(T * hz) + 1 frames, where T is the time of its last.
// target, unless it is nil, binds the joints, asks for bodies and may ask for a loop. Velocities are computed anew.
func (c *Clip) Resample(hz *big.Rat, target *Target) (*Clip, error) {
	if err := c.checkStart(target); err != nil {
		return nil, err
	}
	if target != nil {
		if err := target.bind(c); err != nil {
			return nil, err
		}
	}
	playback := target.playback()
	line, err := c.timeline(hz, target, playback.GetLoop() != nil)
	if err != nil {
		return nil, err
	}
	out, err := c.poses(line, target)
	if err != nil {
		return nil, err
	}
	out.Rules = contract.RulesOf(playback)
	joints, bodies := target.parts(out)
	stored := maps.Clone(out.values)
	if playback.GetVelocities() == nil {
		out.differentiate(joints, bodies, pb.Velocities_CENTRAL)
	} else if err := c.sampleVelocities(out, line, target); err != nil {
		return nil, err
	}
	out.noteJointSpeeds(joints)
	out.noteRootUnits()
	out.noteReplacedVelocities(stored)
	if playback.GetLoop() != nil {
		out.noteLap(joints, line.speed, target)
	} else if c.Rules.End == contract.EndLoop {
		out.Note("it was a loop, and now holds its last pose. To keep the loop, give a --contract that states one")
	}
	return out, nil
}

// poses samples every column, and adds the bodies that a target wants.
func (c *Clip) poses(line timeline, target *Target) (_ *Clip, err error) {
	out := New(c.Path, len(line.samples))
	out.Hz = line.hz
	out.Notes = slices.Clone(c.Notes)
	out.SpinsInOwnAxes = c.SpinsInOwnAxes
	out.mayStartTilted = c.mayStartTilted
	joints, bodies := target.parts(c)
	isJoint := contract.Positions(joints)
	for _, name := range c.names {
		values := c.values[name]
		if _, ok := isJoint[name]; ok {
			values, err = c.unwrapped(name, target, out)
			if err != nil {
				return nil, err
			}
		}
		out.set(name, lists.Map(line.samples, func(at sample) float64 { return at.of(values) }))
	}
	for _, body := range bodies {
		if orientation := c.Group(body, contract.QuatSuffixes); orientation != nil {
			out.setGroup(body, contract.QuatSuffixes, slerp(orientation, line.samples))
		}
	}
	if target != nil {
		err = target.addBodies(out)
	}
	return out, err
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
