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
	// from is the first phase that may use the name.
	from phase
	get  getter
}

// Prefixes of names that the contract's own declarations complete.
const (
	outputPrefix = "outputs."
	freshPrefix  = "fresh."
	runsPrefix   = "runs."
)

// Names documents the built-in names.
func Names() []Builtin {
	var docs []Builtin
	for _, name := range builtinNames {
		docs = append(docs, name.Builtin)
	}
	return append(docs,
		Builtin{outputPrefix + "NAME", "An output tensor, as its network last gave it. " +
			"Write `outputs.NETWORK.NAME` if several networks have the name, " +
			`and outputs["a/b"] for a name with other characters.`},
		Builtin{actionPrefix + "NAME", "A value of `action.from_row`. For a chunk, that of this tick's row."},
		Builtin{runsPrefix + "NAME", "Whether one of several networks runs on this tick."},
		Builtin{freshPrefix + "NAME", "A signal as it is each time the command is published. " +
			"Only in `action.command`."})
}

var builtinNames []builtinName

// The table is filled here, as its functions refer back to it.
func init() { builtinNames = slices.Concat(generalNames(), robotNames(), actionBuiltins()) }

// getter gives what a name stands for. A per-joint value covers the joints.
type getter = func(s *scope, joints []string) value

// builtin describes a name that any formula may use.
func builtin(name, doc string, get getter) builtinName {
	return builtinName{Builtin: Builtin{Usage: name, Doc: doc}, from: initialising, get: get}
}

// jointless is the getter of a value that is not per joint.
func jointless(get func(*scope) value) getter {
	return func(s *scope, _ []string) value { return get(s) }
}

func generalNames() []builtinName {
	truth := func(holds bool) getter {
		return jointless(func(s *scope) value { return value{node: s.b.Truth(holds), kind: truths} })
	}
	return []builtinName{
		builtin("pi", "3.14159...", jointless(func(s *scope) value {
			return s.exactly(new(big.Rat).SetFloat64(math.Pi))
		})),
		builtin("true", "The condition that always holds.", truth(true)),
		builtin("false", "The condition that never holds.", truth(false)),
		builtin("down", "The world vector (0, 0, -1).", jointless(func(s *scope) value {
			return value{node: ir.Named(s.b.Floats(0, 0, -1), "down"), labels: xyz, frame: contract.World}
		})),
		builtin("dt", "The length of a tick in seconds.", jointless(func(s *scope) value {
			dt := s.exactly(s.dt)
			dt.unit = seconds
			return dt
		})),
		builtin("time", "Seconds since the reset: 0 on the reset tick.", jointless((*scope).time)),
		builtin("tick", "Ticks since the reset: 0 on the reset tick.", jointless(func(s *scope) value {
			s.Used["tick"] = true
			tick := s.tick(ir.Observe)
			return value{node: s.b.Apply(ir.Cast, tick), sums: s.countSums(tick, one, tickBits)}
		})),
	}
}

func robotNames() []builtinName {
	const deployedToo = " In `action.command` on the robot, the deployed one."
	return []builtinName{
		builtin("q0", "The default pose, per joint.",
			jointProperty("q0", "rad", contract.DefaultPosition, nil)),
		builtin("kp", "Stiffness, per joint."+deployedToo,
			jointProperty("kp", "", func(j *pb.Joint) *float64 { return j.Kp }, motorKp)),
		builtin("kd", "Damping, per joint."+deployedToo,
			jointProperty("kd", "", func(j *pb.Joint) *float64 { return j.Kd }, motorKd)),
		builtin("effort", "The torque limit, per joint.",
			jointProperty("effort", "N·m", func(j *pb.Joint) *float64 { return j.Effort }, nil)),
		builtin("lower", "The lowest position, per joint.", jointProperty("lower", "rad", contract.LowerLimit, nil)),
		builtin("upper", "The highest position, per joint.", jointProperty("upper", "rad", contract.UpperLimit, nil)),
		builtin("anchor_quat", "The anchor's orientation in the world, from the root and the joints.",
			jointless(func(s *scope) value { return s.bodyQuat(s.anchor(), true) })),
		builtin("anchor_pos", "The anchor's position in the world. On a floating base it needs `root_pos`.",
			jointless(func(s *scope) value { return s.bodyPos(s.anchor(), true) })),
	}
}

// jointProperty gives a number of each joint. deployed is nil unless the robot's motors may have their own.
func jointProperty(name, unit string, trained func(*pb.Joint) *float64, deployed func(*pb.Motor) *float64) getter {
	return func(s *scope, joints []string) value {
		s.needJoints(name, joints)
		known := func(joint *pb.Joint) float64 {
			if trained(joint) == nil {
				s.fail(finding.MetadataGap, "the formula needs %s, which is not known for %q", name, joint.Name)
			}
			s.RobotRead[RobotPart{name, joint.Name}] = true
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
	network, isRuns := strings.CutPrefix(name, runsPrefix)
	if known, ok := s.known[name]; ok {
		return func([]string) value { return known }, initialising
	}
	switch found := findBuiltin(name); {
	case found != nil:
		return func(joints []string) value { return found.get(s, joints) }, found.from
	case s.signals[name] != nil:
		return func(joints []string) value { return s.signal(s.sensors(), name, joints) }, initialising
	case s.constants[name] != nil:
		return func(joints []string) value { return s.constant(s.constants[name], joints) }, initialising
	case s.values[name] != nil:
		return func([]string) value { return s.namedValue(s.values[name]) }, initialising
	case s.states[name] != nil:
		return func(joints []string) value { return s.restrict(s.state(s.states[name]), joints, name) }, beforeRead
	case s.rowValue(name) != nil:
		return func(joints []string) value { return s.fromRow(s.rowValue(name), joints) }, acting
	case isOutput && contract.OutputsNamed(s.Contract, output) != nil:
		return func(joints []string) value { return s.restrict(s.outputValue(output), joints, name) }, s.outputsFrom()
	case isRuns && s.hasSeveralNetworks() && s.networkNamed(network) != nil:
		return func([]string) value { return s.runsValue(s.networkNamed(network)) }, beforeRead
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
	acting: "%s is not known until the network has run: " +
		"use previous_action, or state that is updated after the read",
	commanding: "%s can be used only in action.command",
}

// name gives what a name stands for. A per-joint value covers the given joints.
func (s *scope) name(name string, joints []string) value {
	get, from := s.meaning(name)
	if get == nil {
		s.unknownName(name)
	}
	if s.phase < from && from == acting && strings.HasPrefix(name, outputPrefix) {
		s.outputIsTooEarly(name)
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
	c := s.Contract
	valid := slices.Concat(
		contract.Names(c.Signals), contract.Names(c.Constants), contract.Names(c.Values), contract.Names(c.State))
	for _, known := range builtinNames {
		valid = append(valid, known.Usage)
	}
	for _, output := range c.Outputs {
		network, tensor := contract.SplitTensorName(c, output.Name)
		valid = append(valid, outputPrefix+tensor)
		if network != "" {
			valid = append(valid, outputPrefix+network+"."+tensor)
		}
	}
	// One network's output was written with a dot.
	if output, isOutput := strings.CutPrefix(name, outputPrefix); isOutput {
		if network, tensor := contract.SplitTensorName(c, output); network != "" {
			name = outputPrefix + network + "." + tensor
		}
	}
	for _, named := range c.Action.FromRow {
		valid = append(valid, actionPrefix+named.Name)
	}
	for _, network := range c.Networks {
		valid = append(valid, runsPrefix+network.Name)
	}
	for _, signal := range c.Signals {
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
	if signal.Type == pb.Signal_PER_JOINT {
		s.needJoints(name, joints)
	}
	if signal.PerBody {
		s.usesBodies = true
		return s.perBodySignal(from, signal, s.bodies)
	}
	if strings.HasPrefix(name, "ref.anchor_") {
		s.anchor()
	}
	if signal.PerStep {
		s.usesSteps = true
		if len(s.steps) == 0 {
			failWith("write a list of ticks ahead; [0] is the present", finding.Lookahead, "time.future_steps",
				"not stated: how far ahead does each row of %s lie?", name)
		}
		s.checkSize(s.SignalPort(signal).Shape.Size())
	}
	if source := s.modelSource(name); source != nil {
		return s.fromModel(signal, source, joints)
	}
	v := from.read(signal, joints, rows{steps: s.steps})
	v.node = s.alignedWithModel(signal, v.node)
	if signal.PerStep && s.phase == scoring {
		return s.withoutRows(v)
	}
	return v
}

func (s *scope) constant(c *pb.Constant, joints []string) value {
	if c.PerJoint {
		s.needJoints(c.Name, s.Contract.PolicyJoints)
	}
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
		s.failWith("what lasts from tick to tick belongs under state", finding.Invalid,
			"%s is defined in terms of itself", named.Name)
	}
	if len(s.expanding) > longestChain {
		s.fail(finding.TooLarge, "named values may build on each other %d deep", longestChain)
	}
	s.expanding = append(s.expanding, named.Name)
	v := s.evaluate(named.Formula)
	s.expanding = s.expanding[:len(s.expanding)-1]
	s.field = outer
	ir.Named(v.node, named.Name)
	s.known[named.Name] = v
	s.Used[named.Name] = true
	return v
}

// reservedNames are the prefixes of built-in names.
var reservedNames = []string{"action", "outputs", "fresh", "ref", "ref.steps"}

// traceKeys cannot name a signal, as a trace or a baked graph has its own use for them.
var traceKeys = []string{
	"t", "reset", "inputs", "target_vel", "target_torque", "images", "stamps", "fault",
	ir.StateAge, ir.MissedDeadlines, "publishes", "dropped", "stop", "stop_before",
}

// IsReserved reports whether a name is built in, and so cannot be a signal's.
func IsReserved(name string) bool { return isBuiltIn(name) || slices.Contains(traceKeys, name) }

func isBuiltIn(name string) bool {
	return findBuiltin(name) != nil || slices.Contains(reservedNames, name)
}

func (l *lowering) checkDeclaredNames() {
	c := l.Contract
	sections := map[string]string{}
	declared := map[string][]string{
		"signals":   contract.Names(c.Signals),
		"constants": contract.Names(c.Constants),
		"values":    contract.Names(c.Values),
		"state":     contract.Names(c.State),
	}
	for _, section := range slices.Sorted(maps.Keys(declared)) {
		for _, name := range declared[section] {
			field := finding.Path(section, name)
			first, rest, dotted := strings.Cut(name, ".")
			isReference := section == "signals" && first == "ref" && formula.IsName(rest)
			switch {
			case !formula.IsName(first) || dotted && !isReference:
				failWith("use letters, digits and underscores", finding.Invalid, field,
					"a formula could not refer to %q", name)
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
