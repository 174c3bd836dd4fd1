package contract

import (
	"cmp"
	"fmt"
	"math/big"
	"strings"

	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// What follows the name of a joint or a body in the columns of a clip. Bodies are in the world's frame.
var (
	PosSuffixes    = []string{"_x", "_y", "_z"}
	QuatSuffixes   = []string{"_qw", "_qx", "_qy", "_qz"}
	LinVelSuffixes = []string{"_vx", "_vy", "_vz"}
	AngVelSuffixes = []string{"_wx", "_wy", "_wz"}
)

// JointVelSuffix follows a joint's name in the column of its velocity. That of its position has the name alone.
const JointVelSuffix = "_vel"

// TimeColumn holds each frame's time in seconds.
const TimeColumn = "t"

// The rules for the end of a clip.
const (
	// EndHold holds the last frame.
	EndHold = "hold"
	// EndLoop has a whole lap. The last frame is the moment at which the next lap starts, and is not played.
	EndLoop = "loop"
)

// ClipRules is what a clip's file records of the playback that it was prepared for.
type ClipRules struct {
	End string
	// Velocities is empty for the usual ones.
	Velocities string
}

// RulesOf gives the rules of a playback, which may be nil.
func RulesOf(playback *pb.Playback) ClipRules {
	rules := ClipRules{End: EndHold}
	if playback.GetLoop() != nil {
		rules.End = EndLoop
	}
	if velocities := playback.GetVelocities(); velocities != nil {
		parts := []string{Word(velocities.Difference)}
		if velocities.AverageFrames > 0 {
			parts = append(parts, fmt.Sprint(velocities.AverageFrames), Word(velocities.BeyondEnds))
		}
		rules.Velocities = strings.Join(append(parts, Word(velocities.BetweenFrames)), "_")
	}
	return rules
}

// Title gives the first line of a clip's CSV file. The end comes last, so that no title starts with another.
func (r ClipRules) Title(hz *big.Rat) string {
	title := "# lockstep clip: hz=" + RatText(hz) + " quaternions=wxyz"
	if r.Velocities != "" {
		title += " velocities=" + r.Velocities
	}
	return title + " end=" + cmp.Or(r.End, EndHold)
}

// Travels reports whether each lap of a clip starts where the last one ended.
func Travels(c *pb.Contract) bool {
	travel := c.Playback.GetLoop().GetTravel()
	return travel == pb.Loop_GO_ON || travel == pb.Loop_GO_ON_TURNING
}

// LapBody names the body whose first and last poses tell how far a lap travels.
func LapBody(c *pb.Contract) string { return cmp.Or(c.Robot.Anchor, c.Robot.Root) }

// BodyColumns names the columns of one quantity of a body.
func BodyColumns(body string, suffixes []string) (columns []string) {
	for _, suffix := range suffixes {
		columns = append(columns, body+suffix)
	}
	return columns
}

const refBodyPos = "ref.body_pos_w"

// IsClipPosition reports whether a signal that a clip gives is a position in the world.
func IsClipPosition(signal string) bool { return signal == RefAnchorPos || signal == refBodyPos }

var perBodySuffixes = map[string][]string{
	refBodyPos:           PosSuffixes,
	"ref.body_quat_w":    QuatSuffixes,
	"ref.body_lin_vel_w": LinVelSuffixes,
	"ref.body_ang_vel_w": AngVelSuffixes,
}

var widths = map[pb.Signal_Type]int{pb.Signal_VECTOR: 3, pb.Signal_QUATERNION: 4}

// ClipColumns names a clip's column for each element of a signal, at one step.
// It is nil if clips do not hold the signal.
func ClipColumns(c *pb.Contract, signal *pb.Signal) (columns []string) {
	switch name := signal.Name; {
	case signal.PerBody && len(perBodySuffixes[name]) == widths[signal.Type]:
		for _, body := range c.Training.Bodies {
			columns = append(columns, BodyColumns(body, perBodySuffixes[name])...)
		}
	case !signal.PerStep:
	case name == RefJointPos && signal.Type == pb.Signal_PER_JOINT:
		return Names(c.Robot.Joints)
	case name == RefJointVel && signal.Type == pb.Signal_PER_JOINT:
		for _, joint := range c.Robot.Joints {
			columns = append(columns, joint.Name+JointVelSuffix)
		}
	case name == RefAnchorQuat && signal.Type == pb.Signal_QUATERNION:
		return BodyColumns(c.Robot.Anchor, QuatSuffixes)
	case name == RefAnchorPos && signal.Type == pb.Signal_VECTOR:
		return BodyColumns(c.Robot.Anchor, PosSuffixes)
	case name == RefAnchorLinVel && isAnchorVelocity(signal):
		return BodyColumns(c.Robot.Anchor, LinVelSuffixes)
	case name == RefAnchorAngVel && isAnchorVelocity(signal):
		return BodyColumns(c.Robot.Anchor, AngVelSuffixes)
	}
	return columns
}
