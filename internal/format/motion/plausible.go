package motion

import (
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
)

// checkBodies compares the wanted bodies that a clip holds with its root and joints, if it has both. They part when either is misread.
func (t *Target) checkBodies(c *Clip) error {
	// A clip may be of another revision of the robot.
	const metres, radians = 0.1, 0.25
	holding := func(suffixes []string) []string {
		return slices.DeleteFunc(t.bodies(), func(body string) bool { return c.Group(body, suffixes) == nil })
	}
	placed, turned := holding(contract.PosSuffixes), holding(contract.QuatSuffixes)
	if c.Group(Root, contract.PosSuffixes) == nil {
		placed = nil
	}
	if len(placed)+len(turned) == 0 {
		return nil
	}
	poses, _ := t.poses(c, placed, turned) // without them there is nothing to compare with
	for i, computed := range poses {
		body, suffixes, limit, unit := "", contract.PosSuffixes, metres, "m"
		if i < len(placed) {
			body = placed[i]
		} else {
			body, suffixes, limit, unit = turned[i-len(placed)], contract.QuatSuffixes, radians, "rad"
		}
		for frame, own := 0, c.Group(body, suffixes); frame < c.Frames; frame++ {
			apart := [3]float64{own[0][frame] - computed[0][frame], own[1][frame] - computed[1][frame], own[2][frame] - computed[2][frame]}
			if len(own) == 4 {
				apart = quaternionAt(own, frame).turnTo(quaternionAt(computed, frame))
			}
			if gap := math.Hypot(math.Hypot(apart[0], apart[1]), apart[2]); gap > limit {
				return c.Refuse(finding.Anchor, "check the order of its joints, bodies and quaternions. If you edited the joints or the root, delete the bodies, which are then computed",
					"at %.3g s, its %s is %.2g %s from where its root and joints put that body", float64(frame)/contract.Float(c.Hz), body, gap, unit)
			}
		}
	}
	return nil
}

// noteOddities tells of what a file may hold and a robot should hardly be given. stored has the columns before velocities were computed.
func (c *Clip) noteOddities(joints []string, stored map[string][]float64) {
	const fastestJoint, stillJoint, fastestRoot, highestRoot = 40, 0.5, 15, 10
	var fastest, ending peak
	for _, joint := range joints {
		speeds := c.values[joint+contract.JointVelSuffix]
		fastest.take(joint, speeds)
		ending.take(joint, speeds[len(speeds)-1:])
	}
	if fastest.size > fastestJoint {
		c.Note("%s reaches %.3g rad/s in frame %d: is that a glitch, or is the rate wrong?", fastest.name, fastest.size, fastest.frame)
	}
	if ending.size > stillJoint {
		c.Note("it ends in motion, with %s at %.2g rad/s. The reference stops dead after the last frame", ending.name, ending.size)
	}
	var speed, height peak
	for _, column := range c.Group(Root, contract.LinVelSuffixes) {
		speed.take(Root, column)
	}
	if height.take(Root, c.values[Root+contract.PosSuffixes[2]]); speed.size > fastestRoot || height.size > highestRoot {
		c.Note("the root reaches %.3g m/s and a height of %.3g m: are its positions in metres?", speed.size, height.size)
	}
	var replaced []string
	for _, name := range c.names {
		var change, size float64
		for frame, before := range stored[name] {
			change, size = change+math.Abs(c.values[name][frame]-before), size+math.Abs(before)
		}
		if change > size/2 && change > 0.1*float64(c.Frames) {
			replaced = append(replaced, name)
		}
	}
	if replaced != nil {
		c.Note("%d stored velocities, such as %s, were far from the differences of their positions, which replace them", len(replaced), strings.Join(replaced[:min(2, len(replaced))], " and "))
	}
}

// peak is the largest magnitude among some columns.
type peak struct {
	name  string
	frame int
	size  float64
}

func (p *peak) take(name string, values []float64) {
	for frame, value := range values {
		if math.Abs(value) > p.size {
			*p = peak{name, frame, math.Abs(value)}
		}
	}
}
