package stamp

import (
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// JointNameFacts are the facts in which exporters list the joints.
var JointNameFacts = metadataFacts("joint_names", "dof_names")

// Expectation is what a model must agree with.
type Expectation struct {
	// Inputs and Outputs are those of all networks, under their full names.
	Inputs, Outputs            []onnxfile.Tensor
	PolicyJoints, DrivenJoints []string
	// Networks names those of a joined model. It is nil for a model of one network.
	Networks []string

	contract *pb.Contract
	// network is the name of the one that is described, if it is one of several.
	network string
	// replaces is Options.Replaces.
	replaces string
}

// Expect describes the models that fit a contract.
func Expect(controller *lower.Controller) Expectation {
	c := controller.Contract
	e := Expectation{PolicyJoints: c.PolicyJoints, DrivenJoints: contract.Names(c.Action.Joints), contract: c}
	e.Networks = lists.MapOrNil(c.Networks, (*pb.Network).GetName)
	stated := contract.ByName(c.Inputs)
	tensor := func(name string, shape []int64) onnxfile.Tensor {
		return onnxfile.Tensor{Name: name, Type: onnxfile.Float32Type, Shape: shape}
	}
	for _, input := range controller.Inputs {
		typed := tensor(input.Name, input.Shape)
		typed.Type = contract.DTypeName(stated[input.Name].GetDtype())
		e.Inputs = append(e.Inputs, typed)
	}
	for _, image := range c.Images {
		e.Inputs = append(e.Inputs, tensor(image.Name, contract.ImageShape(image)))
	}
	for _, output := range c.Outputs {
		e.Outputs = append(e.Outputs, tensor(output.Name, output.Shape))
	}
	return e
}

// NetworkRules must hold before a model is run.
func (e Expectation) NetworkRules() []Rule {
	return slices.Concat([]Rule{unbakedRule}, e.tensorRules(), []Rule{finiteWeightsRule})
}

var unbakedRule = Rule{
	Facts:   []string{BakedKey},
	Compare: OneOf,
	Final:   true,
	Kind:    finding.MetadataGap,
	Message: "the model is baked already: give the network that was exported",
}

var finiteWeightsRule = Rule{
	Facts:   []string{badWeightsFact},
	Compare: OneOf,
	Kind:    finding.Precision,
	Message: "${found}",
}

// OtherRules follow NetworkRules. Together they are all that a stamp demands of an ONNX model.
func (e Expectation) OtherRules() []Rule { return append(e.fileRules(), e.rateRules()...) }

// fileRules are those of OtherRules that concern each network's file.
func (e Expectation) fileRules() []Rule {
	sameContract := e.sameContractRule("stamp the unstamped export")
	return slices.Concat(runRules(), e.exporterRules(), []Rule{sameContract})
}

// CheckTensors compares the names, types and shapes of a model's tensors with a contract's.
// The model may have outputs that the contract does not use.
func (e Expectation) CheckTensors(model *onnxfile.Model) finding.List {
	return e.check(e.tensorRules(), tensorFacts(model), "")
}

// CheckMetadata compares what a model's exporter wrote with a contract.
func (e Expectation) CheckMetadata(model *onnxfile.Model) finding.List {
	return e.check(e.exporterRules(), exporterFacts(model.Metadata), "")
}

func (e Expectation) tensorRules() []Rule {
	var rules []Rule
	inputs := slices.Clone(e.Inputs)
	for _, name := range e.Networks {
		runs := onnxfile.Tensor{Name: onnxfile.RunPrefix + name, Type: onnxfile.BoolType, Shape: []int64{1}}
		inputs = append(inputs, runs)
	}
	for _, input := range inputs {
		rules = append(rules, rulesOfTensor("input", input)...)
	}
	for _, output := range e.Outputs {
		rules = append(rules, rulesOfTensor("output", output)...)
	}
	return append(rules, Rule{
		Facts:   []string{inputFact},
		Compare: OneOf,
		Want:    contract.Names(inputs),
		// With a name wrong on one side, the spare input on the other is the same mistake.
		IfNoOther: true,
		Kind:      finding.TermSet,
		Message:   "the model needs the input ${found}, which the contract does not give",
	})
}

func rulesOfTensor(role string, tensor onnxfile.Tensor) []Rule {
	subject := role + " " + strconv.Quote(tensor.Name)
	shape := ShapeText(tensor.Shape)
	return []Rule{{
		Facts:   []string{namesFact(role)},
		Compare: Includes,
		Want:    []string{tensor.Name},
		Kind:    finding.TermSet,
		Message: message("the model has no %s", subject),
		Hint:    message("its %ss are ${found}", role),
	}, {
		Facts:   []string{typeFact(role, tensor.Name)},
		Compare: OneOf,
		Want:    []string{tensor.Type},
		Kind:    finding.Precision,
		Message: message("the %s is ${found} in the model, but %s in the contract", subject, tensor.Type),
	}, {
		Facts:   []string{shapeFact(role, tensor)},
		Compare: FitsShape,
		Want:    splitList(shape),
		Kind:    finding.TermSet,
		Message: message("the %s has the shape ${found} in the model, but %s in the contract", subject, shape),
	}}
}

func runRules() []Rule {
	return []Rule{{
		Facts:   []string{runErrorFact},
		Compare: OneOf,
		Kind:    finding.TermSet,
		Message: "the network does not run with the contract's tensors: ${found}",
	}, {
		Facts:   []string{badAnswerFact},
		Compare: OneOf,
		Kind:    finding.Precision,
		Message: "the network gives no finite answer to ordinary inputs: ${found}",
		Hint:    "look for a division by zero, as by a normaliser's deviation",
	}}
}

func metadataFacts(keys ...string) []string { return lists.Map(keys, metadataFact) }

// exporterRules compare a contract with what the model's exporter wrote.
func (e Expectation) exporterRules() []Rule {
	// An exporter may list the whole robot where the policy has some of its joints, or only those that it drives.
	rules := []Rule{{
		Facts:   JointNameFacts,
		Compare: Includes,
		Want:    e.PolicyJoints,
		Exempt:  e.DrivenJoints,
		Kind:    finding.JointOrder,
		Message: "the model's metadata ${found} lacks the contract's joint ${missing}",
		Hint:    "it lists ${items}",
	}, {
		Facts:   JointNameFacts,
		Compare: SameOrder,
		Want:    e.PolicyJoints,
		Exempt:  e.DrivenJoints,
		Kind:    finding.JointOrder,
		Message: "joint ${index} is ${got} in the model's metadata ${found}, but ${want} in the contract",
	}}
	robot := e.contract.Robot
	if robot.Anchor != "" {
		const differs = "the model's metadata ${found} is ${first}, but the contract's anchor is %s"
		rules = append(rules, Rule{
			Facts:   metadataFacts("anchor_body_name"),
			Compare: StartsWith,
			Want:    []string{robot.Anchor},
			Kind:    finding.Anchor,
			Message: message(differs, strconv.Quote(robot.Anchor)),
		})
	}

	kp := knownValues(robot.Joints, func(j *pb.Joint) *float64 { return j.Kp })
	kd := knownValues(robot.Joints, func(j *pb.Joint) *float64 { return j.Kd })
	q0 := knownValues(robot.Joints, contract.DefaultPosition)
	scale := knownValues(e.contract.Action.Joints, func(j *pb.DrivenJoint) *float64 { return j.Scale })
	return slices.Concat(
		rules,
		perJointRules("kp", finding.Gains, kp, "kp", "joint_stiffness", "stiffness"),
		perJointRules("kd", finding.Gains, kd, "kd", "joint_damping", "damping"),
		perJointRules("q0", finding.DefaultPose, q0, "q0", "default_joint_pos", "default_dof_pos", "default_angles"),
		perJointRules("scale", finding.ActionScale, scale, "action_scale"),
	)
}

func knownValues[Joint interface{ GetName() string }](joints []Joint, of func(Joint) *float64) map[string]float64 {
	values := map[string]float64{}
	for _, joint := range joints {
		if value := of(joint); value != nil {
			values[joint.GetName()] = *value
		}
	}
	return values
}

// perJointRules hold the keys under which exporters write a quantity to the contract's values.
func perJointRules(quantity string, kind finding.Kind, values map[string]float64, keys ...string) []Rule {
	const differs = "the model's metadata ${found} gives ${got} for ${joint}, but the contract's %s is ${want}; " +
		"${differing} of ${count} joints differ"
	return []Rule{{
		Facts:   metadataFacts(keys...),
		Compare: JointCount,
		Kind:    kind,
		Message: "the model's metadata ${found} has ${count} values, for ${joints} joints",
	}, {
		Facts:    metadataFacts(keys...),
		Compare:  JointValues,
		PerJoint: values,
		Kind:     kind,
		Message:  message(differs, quantity),
	}}
}

func (e Expectation) sameContractRule(remedy string) Rule {
	want := []string{contract.Fingerprint(e.contract)}
	if e.replaces != "" {
		want = append(want, e.replaces)
	}
	return Rule{
		Facts:   []string{FingerprintKey},
		Compare: OneOf,
		Want:    want,
		Kind:    finding.MetadataGap,
		Message: "the model is stamped with another contract, whose fingerprint is ${found}",
		Hint: message("lockstep stamp takes a new contract only if the network cannot feel the change. "+
			"If the old one was wrong, %s", remedy),
	}
}

// rateRules exist because weights trained at the old rate fit every shape of the new one.
func (e Expectation) rateRules() []Rule {
	const field = "time.control_hz"
	control := contract.Rat(e.contract.ControlHz)
	controlHz := contract.RatText(control)
	tunedHz := contract.RatText(contract.Rat(e.contract.Training.TunedHz))
	rules := []Rule{{
		Facts:   []string{trainedRateFact},
		Compare: OneOf,
		Want:    []string{control.RatString()},
		Kind:    finding.Rate,
		Field:   field,
		Message: message("the weights were trained at ${found} Hz, but the contract runs them at %s Hz", controlHz),
		Hint:    "weights cannot be converted to another rate: train again, or change the contract's rate back",
	}}
	if controlHz == tunedHz {
		return rules
	}
	const retimed = "the contract runs at %s Hz but was tuned at %s Hz, " +
		"and a model does not show which it was trained at"
	return append(rules, Rule{
		Facts:   []string{noTrainedRateFact},
		Compare: OneOf,
		Kind:    finding.Rate,
		Field:   field,
		Message: message(retimed, controlHz, tunedHz),
		Hint:    message("if these weights were trained at %[1]s Hz, confirm it with ${found}%[1]s", controlHz),
	})
}
