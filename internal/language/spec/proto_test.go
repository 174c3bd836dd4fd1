package spec

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/cuetree"
)

// A field of the proto, such as Action.ema, pairs with the field of the same name in the definition of the same name,
// here #Action.ema. The tables below hold the exceptions.

// otherDefinitions gives the definitions that a message takes further fields from.
var otherDefinitions = map[string][]string{
	"Contract":    {"#Time"},
	"Joint":       {"#Actuators", "#Action"},
	"Term":        {"#Reward", "#Termination"},
	"Feedback":    {"#Term", "#Reward"},
	"Image":       {"#Size"},
	"DrivenJoint": {"#Action"},
	"Training":    {"#Time", "#Contract"},
	"Score":       {"#Reward"},
	"Deployment":  {"#Robot", "#Time"},
	"Motor":       {"#Deployment", "#Joint"},
}

// madeFrom gives the fields of the schema that a field of the proto is made from, where the names differ.
var madeFrom = map[string][]string{
	"Contract.policy_joints":      {"#Contract.joints"},
	"Robot.fixed_base":            {"#Robot.base"},
	"Joint.q0_unknown":            {"#Actuators.q0"},
	"Feedback.initial_by_joint":   {"#Term.initial"},
	"Action.empty_columns":        {"#Action.joints"},
	"Statistics.range":            {"#Statistics.min", "#Statistics.max"},
	"Statistics.quantiles":        {"#Statistics.q01", "#Statistics.q99"},
	"Command.position":            {"#Action.others"},
	"Body.quat_wxyz":              {"#Body.rpy"},
	"Contract.inputs":             {"#Network.inputs"},
	"Contract.images":             {"#Network.images"},
	"Contract.outputs":            {"#Network.outputs"},
	"Contract.recurrent":          {"#Network.recurrent"},
	"Input.terms":                 {"#Input.supplied_by"},
	"Signal.random":               {"#Input.random"},
	"Term.formula":                {"#Term.params", "#Reward.params", "#Termination.params"},
	"Term.steps":                  {"#Input.steps"},
	"Term.history":                {"#Input.history"},
	"Noise.size":                  {"#Noise.uniform", "#Noise.normal"},
	"Image.cameras":               {"#Image.camera", "#Image.stack"},
	"Image.stacked":               {"#Image.stack"},
	"Recurrent.output":            {"#Recurrent.from"},
	"Reference.signals":           {"#Reference.from_model"},
	"DrivenJoint.scale":           {"#Action.scale_in_network"},
	"DrivenJoint.scale_rule":      {"#Action.scale", "#Action.scale_in_network"},
	"Training.episode_ticks":      {"#Training.episode_seconds"},
	"Guards.channels":             {"#Stop.channels"},
	"Guards.drivers_limit_torque": {"#Guards.torque_limit"},
	"GuardedJoint.stop":           {"#Stop.mode"},
	"GuardedJoint.kd":             {"#Stop.kd"},
	"GuardedJoint.margin":         {"#Guards.margin"},
	"StoppedChannel.stop":         {"#Stop.channels"},
	"Joint.of_deployment":         {"#Deployment.robot"},
	"Body.of_deployment":          {"#Deployment.robot"},
	"Joint.q0":                    {"#Held.position"},
	"Joint.kp":                    {"#Held.kp"},
	"Joint.kd":                    {"#Held.kd"},
	"Deployment.mounts":           {"#Robot.imu"},
	"Motor.gap":                   {"#Deployment.motors"},
	"Motor.start_kp":              {"#StartUp.kp"},
	"Motor.start_kd":              {"#StartUp.kd"},
	"Deployment.start_seconds":    {"#StartUp.seconds"},
	"Mount.quat_wxyz":             {"#Mount.rpy"},
}

const (
	isKey     = "it is the key of a map"
	isJoint   = "it names the joint that an entry of a per-joint map is for"
	isSection = "it only groups other fields"
)

// unpaired gives the reason why a field, or each field of a message or a definition, has no counterpart.
var unpaired = map[string]string{
	"Fraction":            "a rate is written as one number",
	"Range":               "a range is written as one number or as a pair",
	"Constant":            "it is an entry of a map of numbers",
	"NamedFormula":        "it is an entry of a map of formulas",
	"EmptySlots":          "it is made from a term's joints and its empty_slots",
	"EmptyColumn":         "it is a \"-\" among the action's joints",
	"Noise.distribution":  "it is the name of the field that holds the size",
	"Joint.name":          isKey,
	"Body.name":           isKey,
	"Signal.name":         isKey,
	"State.name":          isKey,
	"Input.name":          isKey,
	"Camera.name":         isKey,
	"Image.name":          isKey,
	"Output.name":         isKey,
	"Recurrent.input":     isKey,
	"Network.name":        isKey,
	"Switch":              "it is an entry of a map of lists",
	"Score.name":          isKey,
	"Simulator.name":      isKey,
	"StoppedChannel.name": isKey,
	"Mount.sensor":        isKey,
	"Statistics.name":     isJoint,
	"DrivenJoint.name":    isJoint,
	"GuardedJoint.name":   isJoint,
	"Motor.joint":         isJoint,
	"Term.feedback":       isSection,
	"Score.term":          isSection,
	"Guards.joints":       isSection,

	"#Contract.groups":    "a group is replaced by its terms",
	"#Term.group":         "a group is replaced by its terms",
	"#Term.before":        "a term's place is its index",
	"#Term.after":         "a term's place is its index",
	"#Contract.time":      isSection,
	"#Contract.actuators": isSection,
	"#Image.size":         isSection,
	"#Deployment.held":    isSection,
	"#Deployment.start":   isSection,
	"#Deployment.stop":    isSection,
	"#Time.round":         "it says how to get to the control rate, and the resolved contract is there already",
	"#ResetNoise":         "each field becomes a Constant of its name",
}

// wordsWithoutValue gives the words of the schema that leave an enum unstated.
var wordsWithoutValue = map[string]string{
	"#Robot.quaternion": "unknown",
	"#Term.delay_fill":  "first_frame",
	"#Input.dtype":      "float32",
	"#Signal.dtype":     "float32",
}

func schemaFields() map[string]*Field {
	fields := map[string]*Field{}
	for name, options := range definitions() {
		for _, field := range options[0].Fields {
			fields[name+"."+field.Name] = field
		}
	}
	return fields
}

func protoFields() map[string]protoreflect.FieldDescriptor {
	fields := map[string]protoreflect.FieldDescriptor{}
	for _, message := range contract.Messages() {
		for _, field := range contract.Fields(message) {
			fields[string(message.Name()+"."+field.Name())] = field
		}
	}
	return fields
}

// counterparts lists the schema's fields for one of the proto's.
func counterparts(name string, schema map[string]*Field) []string {
	message, field, _ := strings.Cut(name, ".")
	all := slices.Clone(madeFrom[name])
	for _, definition := range append([]string{"#" + message}, otherDefinitions[message]...) {
		if schema[definition+"."+field] != nil {
			all = append(all, definition+"."+field)
		}
	}
	return all
}

func TestEachFieldOfTheSchemaAndOfTheProtoHasItsCounterpart(t *testing.T) {
	schema := schemaFields()
	paired := map[string]bool{}
	for name := range schema {
		paired[name] = false
	}
	for name := range protoFields() {
		others := counterparts(name, schema)
		paired[name] = len(others) > 0
		for _, other := range others {
			if schema[other] == nil {
				t.Errorf("%s is said to be made from %s, which the schema does not have", name, other)
			}
			paired[other] = true
		}
	}
	excused := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(paired)) {
		owner, _, _ := strings.Cut(name, ".")
		switch {
		case paired[name]:
		case unpaired[name] != "":
			excused[name] = true
		case unpaired[owner] != "":
			excused[owner] = true
		default:
			t.Errorf("%s is in only one of schema/cue and schema/*.proto: add it to the other, or list it here", name)
		}
	}
	for name := range unpaired {
		if !excused[name] {
			t.Errorf("%s is listed as unpaired, but it has a counterpart or is gone", name)
		}
	}
	for name := range madeFrom {
		if !paired[name] {
			t.Errorf("%s is listed, but the proto does not have it", name)
		}
	}
}

// words lists the strings that a value, or an entry of a map, may be.
func words(options Options) (all []string) {
	for _, t := range options {
		if t.Literal.Is(cuetree.String) {
			all = append(all, t.Literal.Text)
		}
		all = append(all, words(t.Element)...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func TestEnumsHaveTheSchemasWords(t *testing.T) {
	schema := schemaFields()
	for name, field := range protoFields() {
		enum := field.Enum()
		if enum == nil {
			continue
		}
		var want []string
		for i := 1; i < enum.Values().Len(); i++ {
			want = append(want, contract.EnumWord(enum, enum.Values().Get(i).Number()))
		}
		slices.Sort(want)
		for _, other := range counterparts(name, schema) {
			got := slices.DeleteFunc(words(schema[other].Options), func(word string) bool {
				return word == wordsWithoutValue[other]
			})
			if !slices.Equal(got, want) {
				t.Errorf("%s has the words %q, and %s has %q", other, got, name, want)
			}
		}
	}
}

func TestEachKindThatTheSchemaOrTheProtoNamesExists(t *testing.T) {
	source, err := os.ReadFile("../../base/finding/kind.go")
	if err != nil {
		t.Fatal(err)
	}
	kinds := map[string]bool{}
	for _, match := range regexp.MustCompile(`Kind = "(.*)"`).FindAllSubmatch(source, -1) {
		kinds[string(match[1])] = true
	}
	attribute := regexp.MustCompile(`@fault\((.*?)\)`)
	for file, text := range cuetree.Library() {
		for _, match := range attribute.FindAllSubmatch(text, -1) {
			if !kinds[string(match[1])] {
				t.Errorf("%s: %q is not a finding.Kind", file, match[1])
			}
		}
	}
	for name, field := range protoFields() {
		if kind := contract.OptionsOf(field).Kind; kind != "" && !kinds[string(kind)] {
			t.Errorf("%s: %q is not a finding.Kind", name, kind)
		}
	}
}
