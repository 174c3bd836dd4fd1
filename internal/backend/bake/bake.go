// Package bake makes one stamped ONNX model of a network and its controller.
package bake

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/backend/onnx"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
	"github.com/lockstep/lockstep/internal/model/stamp"
	"github.com/lockstep/lockstep/internal/runtime/network"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Model returns the baked file, or a finding.List of the refusals of stamp.Apply, and its own.
func Model(
	controller *lower.Controller, model *onnxfile.Model, caller lower.Caller, options stamp.Options,
) (onnxfile.Pieces, error) {
	if err := stamp.Check(controller, model, options); err != nil {
		return nil, err
	}
	if err := checkBakeable(controller, caller); err != nil {
		return nil, err
	}
	whole, err := model.Whole()
	if err != nil {
		return nil, err
	}
	primed, err := primingRun(controller, model)
	if err != nil {
		return nil, err
	}
	notes := options.NoteEntries(stamp.Entries(model), model.WeightsHash())
	return around(whole, controller.Contract, caller, primed, notes...)
}

func checkBakeable(controller *lower.Controller, caller lower.Caller) error {
	if caller.Guarded && controller.Guarded == nil {
		const message = "not stated: what is the robot sent when a guard trips?"
		const hint = contract.StopHint + ". Or give --without-guards"
		return finding.New(finding.MetadataGap, "deployment.stop", message).WithHint(hint).Err()
	}
	return nil
}

// WithoutNetwork returns a graph that takes the network's outputs as inputs.
func WithoutNetwork(c *pb.Contract, caller lower.Caller, opset int64) ([]byte, error) {
	const irVersion int64 = 8
	empty := &onnxpb.Model{
		IrVersion:   new(irVersion),
		OpsetImport: []*onnxpb.OperatorSet{{Domain: new(""), Version: &opset}},
	}
	file, err := around(empty, c, caller, nil)
	return file.Bytes(), err
}

// primingRun gives the first frame of a reference in the model. That never changes, so the graph holds it as constants.
func primingRun(controller *lower.Controller, model *onnxfile.Model) (map[string][]float64, error) {
	if controller.Contract.Reference == nil {
		return nil, nil
	}
	n, err := stamp.Network(controller, model, network.Options{})
	if err != nil {
		return nil, err
	}
	defer n.Close()
	return stamp.PrimingRun(controller, n)
}

// around builds the controller around a model's network, and stamps the result.
func around(
	model *onnxpb.Model, c *pb.Contract, caller lower.Caller, primed map[string][]float64, notes ...onnxfile.Entry,
) (onnxfile.Pieces, error) {
	request, err := emit.NewRequest(c, c.Name, lower.ForTensors)
	if err != nil {
		return nil, err
	}
	if caller.Guarded {
		request.AddGuards()
	}
	binding, err := request.Bind(caller)
	if err != nil {
		return nil, err
	}
	faults, err := onnx.Wrap(model, c, request, binding, primed)
	if err != nil {
		return nil, err
	}
	baked, err := onnxfile.Encode(model)
	if err != nil {
		return nil, err
	}
	joints := make([]string, len(binding.Places))
	for joint, place := range binding.Places {
		joints[place] = c.Robot.Joints[joint].Name
	}
	return stamp.Write(baked, append(notes, metadata(request.Metadata, caller, joints, faults)...))
}

// stillTrue lists the stamp's keys that also describe the baked graph. The others describe the
// network inside it, and a reader that applied them would map the action twice.
var stillTrue = []string{
	"fingerprint", "deployment_fingerprint", "name", "anchor",
	"control_dt", "future_steps", "contract", "format_version",
}

func metadata(stamped []onnxfile.Entry, caller lower.Caller, joints, faults []string) []onnxfile.Entry {
	list := func(items []string) string {
		text, _ := json.Marshal(items) // text always encodes
		return string(text)
	}
	bakedFor := "simulator"
	if caller.OnRobot {
		bakedFor = "robot"
	}
	entries := []onnxfile.Entry{
		{Key: stamp.BakedKey, Value: bakedFor},
		{Key: stamp.Prefix + "joint_names", Value: list(joints)},
		{Key: stamp.Prefix + "quaternion_order", Value: caller.QuaternionOrder()},
		{Key: stamp.Prefix + "output_semantics", Value: "target"},
		{Key: stamp.Prefix + "faults", Value: list(faults)},
	}
	if caller.Guarded {
		entries = append(entries, onnxfile.Entry{Key: stamp.GuardsKey, Value: "true"})
	}
	return append(entries, slices.DeleteFunc(stamped, func(entry onnxfile.Entry) bool {
		return !slices.Contains(stillTrue, strings.TrimPrefix(entry.Key, stamp.Prefix))
	})...)
}
