package python

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/weights"
	"github.com/lockstep/lockstep/internal/model/stamp"
	"github.com/lockstep/lockstep/internal/runtime/network/ort"
)

// expectation spells the data that model.py checks a model against, and writes into it.
func expectation(request *emit.Request) string {
	expected := request.Expected
	probes := lists.Map(stamp.Probes, func(probe stamp.Vector) string {
		return tuple([]string{spell(probe.Offset), spell(probe.Scale)})
	})
	var typeNames []string
	for _, number := range slices.Sorted(maps.Keys(onnxfile.TypeNames)) {
		typeNames = append(typeNames, fmt.Sprintf("%d: %s", number, quote(onnxfile.TypeNames[number])))
	}
	var metadata emit.Table
	for _, entry := range request.Metadata {
		metadata = append(metadata, emit.Row{Key: entry.Key, Value: entry.Value})
	}
	var inputTypes emit.Table
	for _, input := range expected.Inputs {
		inputTypes = append(inputTypes, emit.Row{Key: input.Name, Value: input.Type})
	}
	return strings.Join([]string{
		"_PREFIX = " + quote(stamp.Prefix),
		"_VERSION_KEY = " + quote(stamp.VersionKey),
		"_FINGERPRINT_KEY = " + quote(stamp.FingerprintKey),
		"_DEPLOYMENT_KEY = " + quote(stamp.DeploymentFingerprintKey),
		"_VECTORS_KEY = " + quote(stamp.VectorsKey),
		"_BAKED_KEY = " + quote(stamp.BakedKey),
		"_NOTE_PREFIX = " + quote(stamp.NotePrefix),
		"_BESIDE_SUFFIX = " + quote(stamp.BesideSuffix),
		"_RUN_PREFIX = " + quote(onnxfile.RunPrefix),
		"_NOT_ONNX = " + spell(weights.Extensions),
		"# The name of each element type, by its number.",
		"_TYPE_NAMES = " + emit.Wrap("{", typeNames, "}", indent),
		"# To these operators, infinity is an ordinary operand.",
		"_BOUNDING = " + spell(onnxfile.Bounding),
		"_WEIGHING = " + spell(onnxfile.Weighing),
		"# In these words ONNX Runtime says that it lacks what a model needs.",
		"_RUNTIME_LIMITS = " + spell(ort.Limits),
		"# The offset and the scale of each test vector's inputs.",
		"_PROBES = " + tuple(probes),
		"",
		"_NETWORKS: tuple[str, ...] = " + spell(expected.Networks),
		"_INPUTS: dict[str, tuple[int, ...]] = " + spellShapesByName(expected.Inputs),
		"_INPUT_TYPES = " + spell(inputTypes),
		"_OUTPUTS: dict[str, tuple[int, ...]] = " + spellShapesByName(expected.Outputs),
		"_POLICY_JOINTS: tuple[str, ...] = " + spell(expected.PolicyJoints),
		"_DRIVEN_JOINTS: tuple[str, ...] = " + spell(expected.DrivenJoints),
		"_JOINT_NAME_FACTS = " + spell(stamp.JointNameFacts),
		"# These must hold before the network is run.",
		"_NETWORK_RULES = " + spellStampRules(expected, expected.NetworkRules()),
		"_OTHER_RULES = " + spellStampRules(expected, expected.OtherRules()),
		"_METADATA = " + spell(metadata),
	}, "\n")
}

// modelFileConstants spells the data with which model_file.py reads a model.
func modelFileConstants() string {
	return strings.Join([]string{
		"# The size of each element type that has one, by its number.",
		"_ELEMENT_BITS = " + spell(onnxfile.ElementBits),
		"WEIGHTS_KEY = " + quote(stamp.WeightsKey),
	}, "\n")
}

func spellShapesByName(tensors []onnxfile.Tensor) string {
	var table emit.Table
	for _, tensor := range tensors {
		table = append(table, emit.Row{Key: tensor.Name, Value: tensor.Shape})
	}
	return spell(table)
}

// spellStampRules writes a list of model.py's _Rule, with an argument on each line.
func spellStampRules(expected stamp.Expectation, rules []stamp.Rule) string {
	var text strings.Builder
	text.WriteString("[\n")
	for _, rule := range rules {
		text.WriteString(indent + "_Rule(\n")
		for _, argument := range stampRuleArguments(expected, rule) {
			indented := strings.ReplaceAll(argument, "\n", "\n"+indent+indent)
			text.WriteString(indent + indent + indented + ",\n")
		}
		text.WriteString(indent + "),\n")
	}
	return text.String() + "]"
}

func stampRuleArguments(expected stamp.Expectation, rule stamp.Rule) []string {
	names := func(values []string) string {
		switch {
		case slices.Equal(values, expected.PolicyJoints):
			return "_POLICY_JOINTS"
		case slices.Equal(values, expected.DrivenJoints):
			return "_DRIVEN_JOINTS"
		}
		return spell(values)
	}
	arguments := []string{"facts=" + spell(rule.Facts), "compare=_" + string(rule.Compare)}
	if rule.Want != nil {
		arguments = append(arguments, "want="+names(rule.Want))
	}
	if len(rule.PerJoint) > 0 {
		var values emit.Table
		for _, joint := range slices.Sorted(maps.Keys(rule.PerJoint)) {
			values = append(values, emit.Row{Key: joint, Value: rule.PerJoint[joint]})
		}
		arguments = append(arguments, "want="+spell(values))
	}
	if rule.Exempt != nil {
		arguments = append(arguments, "exempt="+names(rule.Exempt))
	}
	if rule.IfNoOther {
		arguments = append(arguments, "if_no_other=True")
	}
	if rule.Final {
		arguments = append(arguments, "final=True")
	}
	// ModelError has one line for each reason.
	message := rule.Message
	if rule.Hint != "" {
		message += ": " + rule.Hint
	}
	return append(arguments, "message="+quote(fmt.Sprintf("%s (%s)", message, rule.Kind)))
}
