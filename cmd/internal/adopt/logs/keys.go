package logs

import (
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// The keys of a trace that are no signal.
const (
	targetKey       = "target"
	targetVelKey    = "target_vel"
	targetTorqueKey = "target_torque"
	kpKey           = "kp"
	kdKey           = "kd"
	resetKey        = "reset"
	inputsPrefix    = "inputs."
	outputsPrefix   = "outputs."
)

// The keys of a map that become another key of the trace.
const (
	episodeKey = "episode"
	anglesKey  = "root_rpy"
)

var (
	measuredKeys = []string{contract.JointPos, contract.JointVel, contract.JointTorque}
	commandKeys  = []string{targetKey, targetVelKey, targetTorqueKey, kpKey, kdKey}
	reportKeys   = []string{"contact", "contact_due", "success", "stamps.sampled", "stamps.inferred", "stamps.sent"}

	fixedWidths = map[string]int{
		contract.RootQuat: 4, contract.RootAngVel: 3, contract.RootLinVel: 3, contract.RootPos: 3, anglesKey: 3,
		resetKey: 1, episodeKey: 1,
	}
)

// signal gives the contract's signal of a name, or nil.
func (l *Log) signal(name string) *pb.Signal { return contract.ByName(l.contract.GetSignals())[name] }

func (l *Log) isPerJoint(key string) bool {
	isStandard := slices.Contains(measuredKeys, key) || slices.Contains(commandKeys, key)
	return isStandard || l.signal(key).GetType() == pb.Signal_PER_JOINT
}

func (l *Log) isQuaternion(key string) bool {
	return key == contract.RootQuat || l.signal(key).GetType() == pb.Signal_QUATERNION
}

// widthOf is 0 for a key that may have any number of columns.
func (l *Log) widthOf(key string) int {
	if signal := l.signal(key); signal.GetType() == pb.Signal_ARRAY && !signal.PerStep {
		return contract.Size(signal.Shape)
	}
	return fixedWidths[key]
}

func isTensor(key string) bool {
	return strings.HasPrefix(key, inputsPrefix) || strings.HasPrefix(key, outputsPrefix)
}

// sentKeys lists those of the command's channels.
func (l *Log) sentKeys() []string {
	keys := slices.Clone(commandKeys)
	for _, channel := range l.contract.GetAction().GetChannels() {
		keys = append(keys, trace.ChannelKey(l.contract, channel.Name))
	}
	return keys
}

// tensorKeys lists those of the contract's networks.
func (l *Log) tensorKeys() (keys []string) {
	for _, input := range l.contract.GetInputs() {
		keys = append(keys, inputsPrefix+input.Name)
	}
	for _, output := range l.contract.GetOutputs() {
		keys = append(keys, outputsPrefix+output.Name)
	}
	for _, state := range l.contract.GetRecurrent() {
		keys = append(keys, inputsPrefix+state.Input, outputsPrefix+state.Output)
	}
	return keys
}

// knownKeys lists all that a map may have under a contract.
func (l *Log) knownKeys() []string {
	return slices.Concat(measuredKeys, l.sentKeys(), l.tensorKeys(), reportKeys, slices.Collect(maps.Keys(fixedWidths)),
		contract.Names(l.contract.GetSignals()), []string{contract.Command, "ref.steps"})
}

func isOutput(key string) bool { return strings.HasPrefix(key, outputsPrefix) }
