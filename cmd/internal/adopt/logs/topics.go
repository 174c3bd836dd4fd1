package logs

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

const (
	jointState   = "sensor_msgs/msg/JointState"
	imu          = "sensor_msgs/msg/Imu"
	twist        = "geometry_msgs/msg/Twist"
	twistStamped = "geometry_msgs/msg/TwistStamped"
	floats       = "std_msgs/msg/Float32MultiArray"
	doubles      = "std_msgs/msg/Float64MultiArray"
)

var knownTypes = []string{jointState, imu, twist, twistStamped, floats, doubles, hgState, hgCommand, goState, goCommand}

var commandTopic = regexp.MustCompile(`(?i)cmd|command|target|desired|goal|setpoint|action|teleop|(^|[_/])des($|[_/])`)

// proposeTopics adds an entry for each key that the types and the names of a bag's topics suggest.
// A robot's own bus comes first, as the standard messages are then copies of it.
func (b *binder) proposeTopics() {
	bus := cmp.Or(b.contract.GetDeployment().GetBus().GetRos2(), &pb.ROS2{})
	lowState := b.choose(b.ofType(hgState, goState), "/lowstate", "/rt/lowstate")
	b.proposeFields(lowState, measuredKeys, "motor_state.*.q", "motor_state.*.dq", "motor_state.*.tau_est")
	b.proposeFields(lowState, imuKeys, "imu_state.quaternion", "imu_state.gyroscope")
	b.proposeFields(b.choose(b.ofType(hgCommand, goCommand), "/lowcmd", "/rt/lowcmd"), commandKeys,
		"motor_cmd.*.q", "motor_cmd.*.dq", "motor_cmd.*.tau", "motor_cmd.*.kp", "motor_cmd.*.kd")

	var states, commands []*stream
	for _, s := range b.ofType(jointState) {
		if s.topic == bus.JointCommand || s.topic != bus.JointState && commandTopic.MatchString(s.topic) {
			commands = append(commands, s)
		} else {
			states = append(states, s)
		}
	}
	state := b.choose(states, bus.JointState, "/joint_states")
	b.proposeFields(state, measuredKeys, "position", "velocity", "effort")
	b.proposeFields(b.choose(commands, bus.JointCommand), commandKeys, "position", "velocity", "effort")
	b.proposeFields(b.choose(b.ofType(imu), bus.Imu), imuKeys, "orientation", "angular_velocity")
	b.proposeArrays(bus)
	b.proposeAnyTarget(slices.DeleteFunc(states, func(s *stream) bool { return s == state.stream }), "position")
	b.proposeTwist(bus)
	b.proposeSticks(lowState.stream)
}

var imuKeys = []string{contract.RootQuat, contract.RootAngVel}

func (b *binder) ofType(types ...string) []*stream {
	isOther := func(s *stream) bool { return !slices.Contains(types, s.messageType) }
	return slices.DeleteFunc(slices.Clone(b.file.streams), isOther)
}

// choice is a topic, which may be nil, and why it must be confirmed.
type choice struct {
	*stream
	doubt string
}

// choose takes a topic of a usual name, or the only one, or else asks about the one with most messages.
func (b *binder) choose(candidates []*stream, usual ...string) choice {
	for _, topic := range usual {
		if at := slices.IndexFunc(candidates, func(s *stream) bool { return s.topic == topic }); at >= 0 {
			return choice{stream: candidates[at]}
		}
	}
	if len(candidates) == 0 {
		return choice{}
	}
	chosen := choice{stream: slices.MaxFunc(candidates, func(a, b *stream) int { return a.rows() - b.rows() })}
	if len(candidates) > 1 {
		topics := lists.Map(candidates, func(s *stream) string { return s.topic })
		chosen.doubt = "which of " + strings.Join(topics, ", ") + " did the controller use?"
	}
	return chosen
}

// proposeFields gives each key its field of a topic, unless an earlier topic has given it one.
func (b *binder) proposeFields(from choice, keys []string, fields ...string) {
	if from.stream == nil {
		return
	}
	for i, field := range fields {
		e := &entry{key: keys[i], columns: []string{from.topic + ":" + field}, doubt: from.doubt, isRaw: b.isBus(from.stream)}
		if b.entry(e.key) == nil {
			b.propose(e)
		}
	}
}

// isBus reports whether a topic is the hardware's own.
func (b *binder) isBus(s *stream) bool {
	bus := b.contract.GetDeployment().GetBus().GetRos2()
	if bus == nil || s.topic == "" {
		return isUnitree(s)
	}
	topics := append(contract.ChannelTopics(bus), bus.JointState, bus.JointCommand, bus.Imu)
	return isUnitree(s) || slices.Contains(topics, s.topic)
}

func (b *binder) proposeArrays(bus *pb.ROS2) {
	own := b.ownKeys()
	var unnamed []*stream
	for _, s := range b.ofType(floats, doubles) {
		e := &entry{key: b.arrayKey(s, own), columns: []string{s.topic + ":data"}, isRaw: b.isBus(s)}
		if channel := slices.Index(contract.ChannelTopics(bus), s.topic); channel >= 0 {
			e.key = commandKeys[channel]
		}
		isPerJoint := len(s.columns) == len(b.contract.GetPolicyJoints()) || len(s.columns) == len(b.motorOrder())
		if e.key == contract.Command && isPerJoint && len(s.columns) != b.widthOf(e.key) {
			e.key = ""
		}
		if e.key != "" {
			b.propose(e)
		} else if isPerJoint {
			unnamed = append(unnamed, s)
		}
	}
	b.proposeAnyTarget(unnamed, "data")
}

// proposeAnyTarget asks about a topic whose name says nothing, if no other has the targets.
func (b *binder) proposeAnyTarget(candidates []*stream, field string) {
	if target := b.choose(candidates); target.stream != nil {
		target.doubt = "does " + target.topic + " hold the position targets? If not, write none"
		b.proposeFields(target, commandKeys, field)
	}
}

// arrayKey reads a topic's name, with as much of its namespace as has a meaning.
func (b *binder) arrayKey(s *stream, own map[string]string) string {
	parts := strings.Split(s.topic, "/")
	for first := range parts {
		words := wordsOf(strings.Join(parts[first:], "/"))
		key := own[strings.Join(words, " ")]
		if meaning, isKnown := senseOf(words); isKnown && key == "" {
			if slices.Contains(words, "controller") {
				meaning |= ofJoint
			}
			key = b.keyOf(meaning)
		}
		if key != "" {
			return key
		}
	}
	return ""
}

func (b *binder) proposeTwist(bus *pb.ROS2) {
	from := b.choose(b.ofType(twist, twistStamped), bus.Twist, "/cmd_vel")
	if from.stream == nil || b.entry(contract.Command) != nil {
		return
	}
	if from.topic != bus.Twist && !commandTopic.MatchString(from.topic) {
		from.doubt = "is " + from.topic + " the command? If it is measured, write none"
	}
	prefix := from.topic + ":"
	if from.messageType == twistStamped {
		prefix += "twist."
	}
	columns := []string{prefix + "linear.x", prefix + "linear.y", prefix + "angular.z"}
	b.proposeVelocity(&entry{columns: columns, doubt: from.doubt})
}

// proposeSticks takes the command from Unitree's remote, if that was used.
func (b *binder) proposeSticks(state *stream) {
	if state == nil || b.entry(contract.Command) != nil {
		return
	}
	prefix := state.topic + ":remote."
	e := &entry{columns: []string{prefix + "left_y", prefix + "left_x", prefix + "right_x"}, scale: []float64{1, -1, -1}}
	e.doubt = "did the command come from the remote's sticks? Give as the scale what a full stick commands"
	isMoved := func(name string) bool { return slices.ContainsFunc(state.column(name), isNonZero) }
	if slices.ContainsFunc(e.columns, isMoved) {
		b.proposeVelocity(e)
	}
}

// proposeVelocity takes an entry of vx, vy and yaw_rate as the command.
func (b *binder) proposeVelocity(e *entry) {
	signal := b.signal(contract.Command)
	if b.contract != nil && signal == nil {
		return
	}
	e.key = contract.Command
	if names := signal.GetNames(); names != nil && !slices.Equal(names, contract.VelocityCommand) {
		e.doubt = "the contract's command is " + strings.Join(names, ", ") + ": which columns or numbers are those?"
	}
	b.propose(e)
}
