package lower

import (
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/contract/formula"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Builtin is a name or a function that every formula knows.
type Builtin struct {
	// Usage is the name, with its parameters if it is a function.
	Usage, Doc string
}

type builtinName struct {
	Builtin
	from phase
	get  func(s *scope, joints []string) value
}

// Prefixes of names that the contract's own declarations complete.
const (
	outputPrefix = "outputs."
	freshPrefix  = "fresh."
)

// Names documents the built-in names.
func Names() []Builtin {
	var docs []Builtin
	for _, name := range builtinNames {
		docs = append(docs, name.Builtin)
	}
	return append(docs,
		Builtin{outputPrefix + "NAME", `An output tensor of this tick. Write outputs["a/b"] for a name with other characters.`},
		Builtin{freshPrefix + "NAME", "A signal as it is each time the command is published. Only in `action.command`."})
}

var builtinNames []builtinName

func init() {
	constant := func(v func(s *scope) value) func(*scope, []string) value {
		return func(s *scope, _ []string) value { return v(s) }
	}
	truth := func(is float64) func(*scope, []string) value {
		return constant(func(s *scope) value { return value{node: s.b.Const(ir.Bool, ir.Shape{1}, []float64{is}), kind: truths} })
	}
	stage := func(which pb.Feedback_Stage) func(*scope, []string) value {
		return func(s *scope, joints []string) value { return s.actionStage(which, joints) }
	}
	builtinNames = []builtinName{
		{Builtin{"pi", "3.14159..."}, initialising, constant(func(s *scope) value { return s.exactly(new(big.Rat).SetFloat64(math.Pi)) })},
		{Builtin{"true", "The condition that always holds."}, initialising, truth(1)},
		{Builtin{"false", "The condition that never holds."}, initialising, truth(0)},
		{Builtin{"down", "The world vector (0, 0, -1)."}, initialising, constant(func(s *scope) value {
			return value{node: ir.Named(s.b.Floats(0, 0, -1), "down"), labels: xyz, frame: contract.World}
		})},
		{Builtin{"dt", "The length of a tick in seconds."}, initialising, constant(func(s *scope) value {
			dt := s.exactly(s.dt)
			dt.unit = seconds
			return dt
		})},
		{Builtin{"time", "Seconds since the reset: 0 on the reset tick."}, initialising, constant((*scope).time)},
		{Builtin{"tick", "Ticks since the reset: 0 on the reset tick."}, initialising, constant(func(s *scope) value {
			s.Used["tick"] = true
			return value{node: s.b.Apply(ir.Cast, s.tick(ir.Observe)), sums: s.countSums(s.tick(ir.Observe), one, tickBits)}
		})},
		{Builtin{"q0", "The default pose, per joint."}, initialising, jointProperty("q0", "rad", func(j *pb.Joint) *float64 { return &j.Q0 }, nil)},
		{Builtin{"kp", "Stiffness, per joint. In `action.command` on the robot, the deployed one."}, initialising,
			jointProperty("kp", "", func(j *pb.Joint) *float64 { return j.Kp }, func(m *pb.Motor) *float64 { return m.Kp })},
		{Builtin{"kd", "Damping, per joint. In `action.command` on the robot, the deployed one."}, initialising,
			jointProperty("kd", "", func(j *pb.Joint) *float64 { return j.Kd }, func(m *pb.Motor) *float64 { return m.Kd })},
		{Builtin{"effort", "The torque limit, per joint."}, initialising, jointProperty("effort", "N·m", func(j *pb.Joint) *float64 { return j.Effort }, nil)},
		{Builtin{"lower", "The lowest position, per joint."}, initialising, jointProperty("lower", "rad", contract.LowerLimit, nil)},
		{Builtin{"upper", "The highest position, per joint."}, initialising, jointProperty("upper", "rad", contract.UpperLimit, nil)},
		{Builtin{"anchor_quat", "The anchor's orientation in the world, from the root and the joints."}, initialising, constant(func(s *scope) value { return s.bodyQuat(s.anchor(), true) })},
		{Builtin{"anchor_pos", "The anchor's position in the world. On a floating base it needs `root_pos`."}, initialising, constant(func(s *scope) value { return s.bodyPos(s.anchor(), true) })},
		{Builtin{"previous_action", "An earlier action, per joint, as the term's `stage`, `age` and `initial` say."}, initialising, (*scope).previousAction},
		{Builtin{"action.raw", "This tick's action as the network gave it, per joint."}, acting, stage(pb.Feedback_RAW)},
		{Builtin{"action.clipped", "The action after `action.clip`."}, acting, stage(pb.Feedback_CLIPPED)},
		{Builtin{"action.scaled", "The action after the scale."}, acting, stage(pb.Feedback_SCALED)},
		{Builtin{"action.target", "The target after the offset and `target_clip`, before the filters."}, acting, stage(pb.Feedback_TARGET)},
		{Builtin{"target", "The final target, after the filters."}, acting, stage(pb.Feedback_FILTERED)},
	}
}

func jointProperty(name, unit string, trained func(*pb.Joint) *float64, deployed func(*pb.Motor) *float64) func(*scope, []string) value {
	return func(s *scope, joints []string) value {
		known := func(joint *pb.Joint) float64 {
			if trained(joint) == nil {
				s.fail(finding.MetadataGap, "the formula needs %s, which is not known for %q", name, joint.Name)
			}
			return *trained(joint)
		}
		v := value{labels: joints, perJoint: true, unit: unit}
		if deployed != nil && s.phase >= commanding {
			v.node = s.deployed(name, joints, known, deployed)
		} else {
			v.node = s.perJoint(name, joints, known)
		}
		return v
	}
}

func findBuiltin(name string) *builtinName {
	if i := slices.IndexFunc(builtinNames, func(b builtinName) bool { return b.Usage == name }); i >= 0 {
		return &builtinNames[i]
	}
	return nil
}

// meaning returns what a name stands for and the first phase that may use it, or nil.
func (s *scope) meaning(name string) (get func(joints []string) value, from phase) {
	output, isOutput := strings.CutPrefix(name, outputPrefix)
	fresh, isFresh := strings.CutPrefix(name, freshPrefix)
	if known, ok := s.known[name]; ok {
		return func([]string) value { return known }, initialising
	}
	switch builtin := findBuiltin(name); {
	case builtin != nil:
		return func(joints []string) value { return builtin.get(s, joints) }, builtin.from
	case s.signals[name] != nil:
		return func(joints []string) value { return s.signal(s.sensors(), name, joints) }, initialising
	case s.constants[name] != nil:
		return func(joints []string) value { return s.constant(s.constants[name], joints) }, initialising
	case s.values[name] != nil:
		return func([]string) value { return s.namedValue(s.values[name]) }, initialising
	case s.states[name] != nil:
		return func(joints []string) value { return s.restrict(s.state(s.states[name]), joints, name) }, beforeRead
	case isOutput && s.outputs[output] != nil:
		return func(joints []string) value { return s.restrict(s.output(output), joints, name) }, acting
	case isFresh && s.signals[fresh] != nil:
		return func(joints []string) value { return s.signal(s.sensorsNow(), fresh, joints) }, commanding
	}
	return nil, initialising
}

func (s *scope) defines(name string) bool {
	get, _ := s.meaning(name)
	return get != nil
}

var tooEarly = map[phase]string{
	beforeRead: "an initial value cannot depend on state such as %s",
	acting:     "%s is not known until the network has run: use previous_action, or state that is updated after the read",
	commanding: "%s can be used only in action.command",
}

// name gives what a name stands for. A per-joint value covers the given joints.
func (s *scope) name(name string, joints []string) value {
	get, from := s.meaning(name)
	if get == nil {
		s.unknownName(name)
	}
	if s.phase < from {
		s.fail(finding.Invalid, tooEarly[from], name)
	}
	v := get(joints)
	s.usesJoints = s.usesJoints || v.perJoint && slices.Equal(joints, s.joints)
	return v
}

func (s *scope) unknownName(name string) {
	if s.Contract.Robot.FixedBase && strings.HasPrefix(name, "root_") {
		s.fail(finding.UnknownName, "there is no %s, as the robot's base is fixed", name)
	}
	valid := slices.Concat(contract.Names(s.Contract.Signals), contract.Names(s.Contract.Constants), contract.Names(s.Contract.Values), contract.Names(s.Contract.State))
	for _, builtin := range builtinNames {
		valid = append(valid, builtin.Usage)
	}
	for _, output := range s.Contract.Outputs {
		valid = append(valid, outputPrefix+output.Name)
	}
	for _, signal := range s.Contract.Signals {
		valid = append(valid, freshPrefix+signal.Name)
	}
	hint := "declare it under signals, constants, values, state or outputs"
	if finding.Nearest(name, valid) != "" {
		hint = finding.Suggest(name, valid)
	}
	s.failWith(hint, finding.UnknownName, "nothing is named %q", name)
}

// sensors gives the signals that a plain name stands for.
func (s *scope) sensors() *sensors {
	if s.phase == scoring {
		return s.scored
	}
	return s.observed
}

// sensorsNow gives the latest signals: those of the observation, until the command is published.
func (s *scope) sensorsNow() *sensors {
	s.usesFresh = true
	if s.phase == publishing {
		return s.fresh
	}
	return s.observed
}

func (s *scope) signal(from *sensors, name string, joints []string) value {
	signal := s.signals[name]
	s.refusePrivileged(signal, s.field)
	if signal.PerBody {
		s.usesBodies = true
		return s.perBodySignal(from, signal, s.bodies)
	}
	if strings.HasPrefix(name, "ref.anchor_") {
		s.anchor()
	}
	if signal.PerStep {
		if s.usesSteps = true; len(s.steps) == 0 {
			failWith("write a list of ticks ahead; [0] is the present", finding.Lookahead, "time.future_steps", "not stated: how far ahead does each row of %s lie?", name)
		}
		s.checkSize(s.SignalPort(signal).Shape.Size())
	}
	if source := s.modelSource(name); source != nil {
		return s.fromModel(signal, source, joints)
	} else if signal.PerStep && s.phase == scoring {
		return s.withoutRows(from.read(signal, joints, s.steps))
	}
	return from.read(signal, joints, s.steps)
}

func (s *scope) constant(c *pb.Constant, joints []string) value {
	s.Used[c.Name] = true
	v := value{node: ir.Named(s.b.Floats(c.Values...), c.Name), sums: constantSums(c.Values...)}
	if c.PerJoint {
		v.labels, v.perJoint = s.Contract.PolicyJoints, true
	} else if len(c.Values) == 1 {
		v.exact, _ = new(big.Rat).SetString(contract.Number(c.Values[0]))
	}
	return s.restrict(v, joints, c.Name)
}

// namedValue evaluates a named formula in the setting of the one that uses it.
func (s *scope) namedValue(named *pb.NamedFormula) value {
	const longestChain = 100
	outer := s.field
	s.field = finding.Path("values", named.Name)
	if slices.Contains(s.expanding, named.Name) {
		s.failWith("what lasts from tick to tick belongs under state", finding.Invalid, "%s is defined in terms of itself", named.Name)
	} else if len(s.expanding) > longestChain {
		s.fail(finding.TooLarge, "named values may build on each other %d deep", longestChain)
	}
	s.expanding = append(s.expanding, named.Name)
	v := s.evaluate(named.Formula)
	s.expanding, s.field = s.expanding[:len(s.expanding)-1], outer
	ir.Named(v.node, named.Name)
	s.known[named.Name], s.Used[named.Name] = v, true
	return v
}

// reservedNames are the prefixes of built-in names.
var reservedNames = []string{"action", "outputs", "fresh", "ref", "ref.steps"}

// traceKeys cannot name a signal, as a trace or a baked graph has its own use for them.
var traceKeys = []string{"t", "reset", "inputs", "target_vel", "target_torque", "images", "stamps", "fault", ir.StateAge, ir.MissedDeadlines, "publishes", "dropped", "stop", "stop_before"}

// IsReserved reports whether a name is built in, and so cannot be a signal's.
func IsReserved(name string) bool { return isBuiltIn(name) || slices.Contains(traceKeys, name) }

func isBuiltIn(name string) bool {
	return findBuiltin(name) != nil || slices.Contains(reservedNames, name)
}

func (l *lowering) checkDeclaredNames() {
	c, sections := l.Contract, map[string]string{}
	declared := map[string][]string{"signals": contract.Names(c.Signals), "constants": contract.Names(c.Constants), "values": contract.Names(c.Values), "state": contract.Names(c.State)}
	for _, section := range slices.Sorted(maps.Keys(declared)) {
		for _, name := range declared[section] {
			field := finding.Path(section, name)
			first, rest, dotted := strings.Cut(name, ".")
			switch {
			case !formula.IsName(first) || dotted && (section != "signals" || first != "ref" || !formula.IsName(rest)):
				failWith("use letters, digits and underscores", finding.Invalid, field, "a formula could not refer to %q", name)
			case isBuiltIn(name) || section == "signals" && IsReserved(name):
				fail(finding.Invalid, field, "the name %q is built in", name)
			case sections[name] != "" && section == "signals":
				fail(finding.Invalid, finding.Path(sections[name], name), "%q is the name of a signal", name)
			case sections[name] != "":
				fail(finding.Invalid, field, "%q is declared under %s too", name, sections[name])
			}
			sections[name] = section
		}
	}
}
