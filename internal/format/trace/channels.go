package trace

import (
	"maps"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// JointKeys gives the key of each channel that has a value for every joint.
var JointKeys = map[string]string{
	"position": "target", "velocity": "target_vel", "torque": "target_torque", "kp": "kp", "kd": "kd",
}

// ownKeys lists those of a tick that are neither signals nor channels.
var ownKeys = []string{
	"t", "reset", "inputs", "outputs", "ref", "stamps", ir.StateAge, ir.MissedDeadlines,
	PublishesKey, DroppedKey, StopKey, StopBeforeKey, LastReadingKey, PrimedKey, NetworkKey, BeforeResetKey,
	ImagesKey, SamplesKey, ReadingsKey,
}

// ChannelKey gives the key under which a tick holds a channel of the command. A named channel goes under its name,
// unless a tick has another use for that.
func ChannelKey(c *pb.Contract, channel string) string {
	if JointKeys[channel] != "" {
		return JointKeys[channel]
	}
	isSignal := slices.ContainsFunc(c.Signals, func(signal *pb.Signal) bool { return signal.Name == channel })
	isOfJoints := len(c.Robot.Joints) > 0 && slices.Contains(slices.Collect(maps.Values(JointKeys)), channel)
	if isSignal || isOfJoints || slices.Contains(ownKeys, channel) {
		return "channels/" + channel
	}
	return channel
}
