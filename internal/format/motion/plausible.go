package motion

import (
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// checkBodies compares the wanted bodies that a clip holds with its root and joints, if it has both.
// They disagree when either is misread.
func (t *Target) checkBodies(c *Clip) error {
	// A clip may be of another revision of the robot.
	const metres, radians = 0.1, 0.25
	holding := func(suffixes []string) []string {
		return slices.DeleteFunc(t.bodies(), func(body string) bool { return c.Group(body, suffixes) == nil })
	}
	var placed []string
	if c.Group(Root, contract.PosSuffixes) != nil {
		placed = holding(contract.PosSuffixes)
	}
	oriented := holding(contract.QuatSuffixes)
	if len(placed)+len(oriented) == 0 {
		return nil
	}
	positions, orientations, _ := t.poses(c, placed, oriented) // without them there is nothing to compare with
	for i, computed := range positions {
		own := c.Group(placed[i], contract.PosSuffixes)
		for frame := range c.Frames {
			apart := vectorAt(own, frame).Sub(vectorAt(computed, frame))
			if gap := spatial.Length(apart[:]); gap > metres {
				return c.refusePose(placed[i], frame, gap, "m")
			}
		}
	}
	for i, computed := range orientations {
		own := c.Group(oriented[i], contract.QuatSuffixes)
		for frame := range c.Frames {
			apart := quaternionAt(own, frame).RotationTo(quaternionAt(computed, frame))
			if gap := spatial.Length(apart[:]); gap > radians {
				return c.refusePose(oriented[i], frame, gap, "rad")
			}
		}
	}
	return nil
}

func (c *Clip) refusePose(body string, frame int, gap float64, unit string) error {
	const hint = "check the order of its joints, bodies and quaternions. " +
		"If you edited the joints or the root, delete the bodies, which are then computed"
	seconds := float64(frame) / contract.Float(c.Hz)
	return c.Refuse(finding.Anchor, hint,
		"at %.3g s, its %s is %.2g %s from where its root and joints put that body", seconds, body, gap, unit)
}

// noteJointSpeeds tells of motion that a file may hold and a robot should hardly be given.
func (c *Clip) noteJointSpeeds(joints []string) {
	const fastestJoint, stillJoint = 40, 0.5
	var fastest, ending peak
	for _, joint := range joints {
		speeds := c.values[joint+contract.JointVelSuffix]
		fastest.take(joint, speeds)
		ending.take(joint, speeds[len(speeds)-1:])
	}
	if fastest.size > fastestJoint {
		c.Note("%s reaches %.3g rad/s in frame %d: is that a glitch, or is the rate wrong?",
			fastest.name, fastest.size, fastest.frame)
	}
	if ending.size > stillJoint && c.Rules.End != contract.EndLoop {
		c.Note("it ends in motion, with %s at %.2g rad/s. The reference stops dead after the last frame",
			ending.name, ending.size)
	}
}

// noteLap tells of a lap whose speed was changed, and of what jumps at its seam.
func (c *Clip) noteLap(joints []string, speed float64, target *Target) {
	const jointJump, turnJump, heightJump = 0.1, 0.1, 0.03
	last := c.Frames - 1
	if math.Abs(speed-1) > 1e-9 {
		c.Note("a lap was fitted to a whole number of frames, and so plays at %.4g%% of its speed", 100*speed)
	}
	var jump peak
	for _, joint := range joints {
		jump.take(joint, []float64{c.values[joint][0] - c.values[joint][last]})
	}
	if jump.size > jointJump {
		c.Note("it does not end as it starts: %s jumps by %.2g rad at the seam", jump.name, jump.size)
	}
	body := c.base(target)
	if body == "" {
		return
	}
	orientation := c.Group(body, contract.QuatSuffixes)
	start, end := quaternionAt(orientation, 0), quaternionAt(orientation, last)
	if target.playback().Loop.Travel == pb.Loop_GO_ON_TURNING {
		start = spatial.FromYaw(end.Yaw() - start.Yaw()).Mul(start)
	}
	if angle := start.AngleTo(end); angle > turnJump {
		c.Note("the orientation of %s jumps by %.0f° at the seam", body, spatial.Degrees(angle))
	}
	height := c.values[body+contract.PosSuffixes[2]]
	if height != nil && math.Abs(height[0]-height[last]) > heightJump {
		c.Note("the height of %s jumps by %.2g m at the seam", body, math.Abs(height[0]-height[last]))
	}
}

// noteRootUnits tells of a root whose positions look like another unit than metres.
func (c *Clip) noteRootUnits() {
	const fastestRoot, highestRoot = 15, 10
	var speed, height peak
	for _, column := range c.Group(Root, contract.LinVelSuffixes) {
		speed.take(Root, column)
	}
	height.take(Root, c.values[Root+contract.PosSuffixes[2]])
	if speed.size > fastestRoot || height.size > highestRoot {
		c.Note("the root reaches %.3g m/s and a height of %.3g m: are its positions in metres?",
			speed.size, height.size)
	}
}

// noteReplacedVelocities compares the columns with those from before velocities were computed.
func (c *Clip) noteReplacedVelocities(stored map[string][]float64) {
	var replaced []string
	for _, name := range c.names {
		var change, size float64
		for frame, before := range stored[name] {
			change += math.Abs(c.values[name][frame] - before)
			size += math.Abs(before)
		}
		if change > size/2 && change > 0.1*float64(c.Frames) {
			replaced = append(replaced, name)
		}
	}
	if replaced != nil {
		examples := strings.Join(replaced[:min(2, len(replaced))], " and ")
		c.Note("%d stored velocities, such as %s, were far from the differences of their positions, which replace them",
			len(replaced), examples)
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
