package lower

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

var channelDocs = map[string]string{
	"position": "position targets, rad",
	"velocity": "velocity targets, rad/s",
	"torque":   "feed-forward torques, N·m",
	"kp":       "stiffness, N·m/rad",
	"kd":       "damping, N·m·s/rad",
}

// lowerCommand gives a stage one output per channel. A gain that is unknown for any joint has no channel.
func (l *lowering) lowerCommand(stage *ir.Stage, phase phase) {
	add := func(name, doc string, n *ir.Node) {
		port := &ir.Port{Name: name, Doc: doc, DType: ir.Float32, Shape: n.Shape}
		if stage.ID == ir.Publish {
			port = l.Program.Act().Outputs[len(stage.Outputs)].Port
		}
		stage.Outputs = append(stage.Outputs, ir.Output{Port: port, Value: n})
	}
	robot := l.Contract.Robot.Joints
	for c, channel := range contract.Channels {
		formulaOf := func(joint *pb.Joint) string { return *contract.ChannelFormulas(joint.Command)[c] }
		if len(robot) == 0 || slices.Contains(lists.Map(robot, formulaOf), "") {
			continue
		}
		l.attempt(func() {
			n := l.toMotors(channel, l.channel(channel, formulaOf, phase))
			l.keepFinite(stage, n, "the commanded "+channel)
			add(channel, channelDocs[channel], ir.Named(l.toCaller(n), "command_"+channel))
		})
	}
	for _, channel := range l.Contract.Action.Channels {
		l.attempt(func() {
			s := l.newScope(finding.Path("action.channels", channel.Name), phase).over(l.driven())
			n := l.b.Flatten(s.asNumbers(s.evaluate(channel.Formula)).node)
			l.keepFinite(stage, n, "channel "+channel.Name)
			add(channel.Name, channel.Formula, n)
		})
	}
}

// smoothedMark sets apart the formulas of the joints that the publish filter smooths though the action does not
// drive them. No formula starts with it.
const smoothedMark = "~"

// channel computes one value for each joint of the robot.
func (l *lowering) channel(name string, formulaOf func(*pb.Joint) string, phase phase) *ir.Node {
	robot, driven := l.Contract.Robot.Joints, contract.ByName(l.Contract.Action.Joints)
	texts := lists.Map(robot, func(joint *pb.Joint) string {
		hasStart := l.motors[joint.Name].GetPublishEmaInitial() != ""
		if hasStart && driven[joint.Name] == nil && contract.Word(joint.Mode) == name {
			return smoothedMark + formulaOf(joint)
		}
		return formulaOf(joint)
	})
	return l.byText(contract.Names(robot), texts, func(text string, joints []string) *ir.Node {
		s := l.newScope(finding.Item("action.command."+name, joints[0]), phase).over(joints)
		text, isSmoothed := strings.CutPrefix(text, smoothedMark)
		n := s.forJoints(text, "a command")
		if !isSmoothed || l.Contract.Deployment.PublishEma == 0 {
			return n
		}
		return s.smoothPublished("targets_like_"+joints[0], joints, l.b.Broadcast(n, ir.Shape{len(joints)}))
	})
}

func isGain(channel string) bool { return channel == "kp" || channel == "kd" }

// isZero reports whether a node is a constant that is 0 everywhere.
func isZero(n *ir.Node) bool {
	value, splat := n.Splat()
	return splat && value == 0
}

// toMotors applies the motors' signs, scales and zeros, on the robot. A gain still gives N·m from the motor's units.
func (l *lowering) toMotors(channel string, n *ir.Node) *ir.Node {
	joints := contract.Names(l.Contract.Robot.Joints)
	switch {
	case isZero(n):
	case isGain(channel):
		n = l.b.Apply(ir.Div, n, l.motorScale(joints))
	case channel == "torque":
		n = l.b.Apply(ir.Mul, n, l.motorSign(joints))
	default:
		n = l.b.Apply(ir.Mul, l.b.Apply(ir.Mul, n, l.motorSign(joints)), l.motorScale(joints))
	}
	if channel == "position" {
		n = l.b.Apply(ir.Add, n, l.motorZero(joints))
	}
	return n
}
