// Package stamp writes a contract into a model's metadata, once the two are shown to agree, and reads it back.
//
// A stamp is the metadata's keys that start with Prefix. Before writing one, the package gathers facts about the model,
// such as the shape of an input or the gains that its exporter wrote, and applies the contract's rules to them.
// A rule is data: the facts to examine, a comparison, what it wants, and the message. A generated Python package stamps
// without Go, and holds the same rules, so a new rule in expectation.go needs no Python. A new fact or comparison does.
package stamp

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// FormatVersion rises when an older reader would misread a stamp. New contract fields do not raise it.
const FormatVersion = 1

// Prefix starts every key of a stamp.
const Prefix = "lockstep."

// The keys that lockstep reads back.
const (
	VersionKey               = Prefix + "format_version"
	FingerprintKey           = Prefix + "fingerprint"
	DeploymentFingerprintKey = Prefix + "deployment_fingerprint"
	ContractKey              = Prefix + "contract"
	WeightsKey               = Prefix + "weights_sha256"
	VectorsKey               = Prefix + "test_vectors"
	// CopyKey is present beside weights that are not ONNX, if lockstep copied them there.
	CopyKey = Prefix + "weights_copied"
	// BakedKey is present if the graph takes raw signals and gives commands.
	BakedKey = Prefix + "baked_for"
	// GuardsKey is present if a baked graph has the guards.
	GuardsKey = Prefix + "guards"
)

// Metadata returns a contract's stamp, all but the hash of the weights. Lists are JSON.
func Metadata(controller *lower.Controller) ([]onnxfile.Entry, error) {
	c := controller.Contract
	whole, err := contract.Encode(c)
	if err != nil {
		return nil, err
	}
	entries := []onnxfile.Entry{
		{Key: FingerprintKey, Value: contract.Fingerprint(c)},
		{Key: DeploymentFingerprintKey, Value: contract.DeploymentFingerprint(c)},
	}
	entries = append(entries, plainEntries(controller)...)
	entries = append(entries, onnxfile.Entry{Key: ContractKey, Value: string(whole)})
	// The version comes last, so that a file cut between two keys is not taken for a whole stamp.
	return append(entries, onnxfile.Entry{Key: VersionKey, Value: strconv.Itoa(FormatVersion)}), nil
}

// plainEntries repeat the main values of a contract, for programs that do not read the whole.
func plainEntries(controller *lower.Controller) []onnxfile.Entry {
	c := controller.Contract
	joints := c.Robot.Joints[:len(c.PolicyJoints)]
	var stages, ages []string
	for _, input := range c.Inputs {
		for _, term := range input.Terms {
			if term.Feedback != nil {
				stages = append(stages, contract.Word(term.Feedback.Stage))
				ages = append(ages, strconv.FormatInt(term.Feedback.Age, 10))
			}
		}
	}
	policyOrders := strings.Join(slices.Sorted(slices.Values(controller.QuaternionOrders)), ",")
	robotOrder := contract.Word(c.Deployment.Quaternion)
	offset := contract.Word(c.Action.Offset)
	if len(c.Action.Joints) > 0 && c.Action.Joints[0].Offset != "" {
		offset = "per_joint"
	}
	plain := [][2]string{
		{"name", c.Name},
		{"joint_names", jsonList(joints, (*pb.Joint).GetName)},
		{"quaternion_order", cmp.Or(policyOrders, robotOrder)},
		{"robot_quaternion_order", robotOrder},
		{"anchor", c.Robot.Anchor},
		{"control_dt", contract.Number(contract.Float(contract.Dt(c)))},
		{"future_steps", jsonList(controller.Steps, func(step int64) int64 { return step })},
		{"kp", jsonList(joints, func(j *pb.Joint) *float64 { return j.Kp })},
		{"kd", jsonList(joints, func(j *pb.Joint) *float64 { return j.Kd })},
		{"effort_limits", jsonList(joints, func(j *pb.Joint) *float64 { return j.Effort })},
		{"q0", jsonList(joints, contract.DefaultPosition)},
		{"action_output", c.Action.Output},
		{"action_joint_names", jsonList(c.Action.Joints, (*pb.DrivenJoint).GetName)},
		{"action_scale", jsonList(c.Action.Joints, func(j *pb.DrivenJoint) *float64 { return j.Scale })},
		{"action_offset", offset},
		{"output_semantics", contract.Word(c.Action.Semantics)},
		{"previous_action_stage", strings.Join(stages, ",")},
		{"previous_action_age", strings.Join(ages, ",")},
	}
	var entries []onnxfile.Entry
	for _, entry := range plain {
		entries = append(entries, onnxfile.Entry{Key: Prefix + entry[0], Value: entry[1]})
	}
	return entries
}

func jsonList[Item, Value any](items []Item, of func(Item) Value) string {
	values := make([]Value, len(items))
	for i, item := range items {
		values[i] = of(item)
	}
	// Text and finite numbers always encode.
	text, _ := json.Marshal(values)
	return string(text)
}

// Package gives the entries of Metadata as a generated package has them. The runtime takes its deployment from those.
func Package(controller *lower.Controller) (map[string]string, error) {
	entries, err := Metadata(controller)
	values := map[string]string{}
	for _, entry := range entries {
		values[entry.Key] = entry.Value
	}
	return values, err
}
