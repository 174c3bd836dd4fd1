package load

import (
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/contract/formula"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	"github.com/lockstep/lockstep/internal/language/resolve"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// unusedFormulas reports the names that stand for nothing in formulas which lowering may never have reached.
// Sizes, frames and units depend on where a formula is used, so those are not judged.
func (l *Loaded) unusedFormulas(root *cuetree.Node) (findings finding.List) {
	words := newVocabulary(l.Contract)
	var formulas []*cuetree.Node
	for _, declared := range slices.Concat(root.Get("values").Items(), root.Get("state").Items()) {
		if !l.Used[declared.Key] && (l.Trainer == nil || !l.Trainer.Used[declared.Key]) {
			formulas = append(formulas, declared, declared.Get("initial"), declared.Get("update"))
		}
	}
	// No joint need take the "otherwise" of these, and a command of the author's need not read what others gives.
	action := root.Get("action")
	perJoint := []*cuetree.Node{action.Get("others"), action.Get("scale"), action.Get("scale_in_network")}
	for _, value := range slices.Concat(perJoint, action.Get("command").Items(), action.Get("formulas").Items()) {
		formulas = append(append(formulas, value), value.Items()...)
	}
	for _, source := range formulas {
		if !source.Is(cuetree.String) {
			continue
		}
		expr, err := formula.Parse(source.Text)
		if err != nil {
			findings = append(findings, source.Finding(finding.Syntax, "%.80q is not a formula: %v", source.Text, err))
		} else if f := words.check(expr); f != nil {
			f.Field = source.Path
			findings = append(findings, f.At(source.Position))
		}
		if len(findings) >= mostUnusedFindings {
			break
		}
	}
	return findings
}

// mostUnusedFindings is a limit, as each finding's hint compares a name with all others.
const mostUnusedFindings = 20

// vocabulary is all that a contract's formulas can name.
type vocabulary struct {
	// names gives each name's elements.
	names map[string][]string
	// functions gives each function's parameters.
	functions map[string][]string
	// bodies includes "root" and "anchor". anyElement serves a value whose elements only lowering could tell.
	bodies, anyElement []string
}

// ofRotations names the elements of what rpy, matrix and rot6d give.
var ofRotations = strings.Fields("roll pitch yaw M00 M01 M02 M10 M11 M12 M20 M21 M22")

func newVocabulary(c *pb.Contract) *vocabulary {
	v := &vocabulary{names: map[string][]string{}, functions: map[string][]string{}}
	joints := contract.Names(c.Robot.Joints)
	axes := []string{"x", "y", "z", "w"}
	v.bodies = append(contract.Names(c.Robot.Bodies), c.Robot.Root, "root", "anchor")
	v.anyElement = slices.Concat(joints, axes, v.bodies, ofRotations)
	for _, signal := range c.Signals {
		v.anyElement = append(v.anyElement, signal.Names...)
	}
	declared := slices.Concat(contract.Names(c.Constants), contract.Names(c.Values), contract.Names(c.State))
	for _, builtin := range lower.Names() {
		if !strings.HasSuffix(builtin.Usage, ".NAME") {
			declared = append(declared, builtin.Usage)
		}
	}
	for _, output := range c.Outputs {
		network, tensor := contract.SplitTensorName(c, output.Name)
		declared = append(declared, "outputs."+output.Name, "outputs."+tensor)
		if network != "" {
			declared = append(declared, "outputs."+network, "runs."+network)
			v.anyElement = append(v.anyElement, tensor)
		}
	}
	for _, named := range c.Action.FromRow {
		declared = append(declared, "action."+named.Name)
	}
	for _, group := range c.Switches {
		declared = append(declared, "outputs."+group.Name)
	}
	// An overlay may have removed the training section, with which these signals come and go.
	for _, signal := range resolve.Standard().Get("per_body").Items() {
		declared = append(declared, signal.Key)
	}
	for _, name := range declared {
		v.names[name] = v.anyElement
	}
	for _, signal := range c.Signals {
		elements := signal.Names
		switch {
		case signal.PerBody:
			elements = v.anyElement
		case signal.Type == pb.Signal_PER_JOINT:
			elements = joints
		case signal.Type != pb.Signal_ARRAY:
			elements = axes
		}
		v.names[signal.Name], v.names["fresh."+signal.Name] = elements, elements
	}
	for _, function := range lower.Functions() {
		name, parameters, _ := strings.Cut(strings.TrimSuffix(function.Usage, ")"), "(")
		v.functions[name] = strings.Split(parameters, ", ")
	}
	return v
}

// check returns the first name in a formula that stands for nothing, or nil.
func (v *vocabulary) check(e *formula.Expr) *finding.Finding {
	switch e.Kind {
	case formula.Name:
		return v.name(e.Text)
	case formula.Field:
		return v.element(e)
	case formula.Call:
		return v.call(e)
	}
	for _, operand := range e.Args {
		if f := v.check(operand); f != nil {
			return f
		}
	}
	return nil
}

func (v *vocabulary) has(name string) bool {
	_, known := v.names[name]
	return known
}

func (v *vocabulary) name(name string) *finding.Finding {
	if v.has(name) {
		return nil
	}
	hint := "correct the formula, or remove it"
	if valid := slices.Collect(maps.Keys(v.names)); finding.Nearest(name, valid) != "" {
		hint = finding.Suggest(name, valid)
	}
	return finding.New(finding.UnknownName, "", "nothing is named %q", name).WithHint(hint)
}

// element checks x.name, which is a name such as ref.joint_pos or one element of a value.
func (v *vocabulary) element(e *formula.Expr) *finding.Finding {
	whole := e.Args[0]
	if name := spelling(e); v.has(name) || whole.Kind == formula.Name && !v.has(whole.Text) {
		return v.name(name)
	}
	if f := v.check(whole); f != nil {
		return f
	}
	elements, named := v.names[spelling(whole)]
	if !named {
		elements = v.anyElement
	}
	if slices.Contains(elements, e.Text) {
		return nil
	}
	return finding.New(finding.UnknownName, "", "%s has no element %q", whole, e.Text).
		WithHint(finding.Suggest(e.Text, elements))
}

// spelling gives a name with at most one dot, or "" for any other form.
func spelling(e *formula.Expr) string {
	switch {
	case e.Kind == formula.Name:
		return e.Text
	case e.Kind == formula.Field && e.Args[0].Kind == formula.Name:
		return e.Args[0].Text + "." + e.Text
	}
	return ""
}

func (v *vocabulary) call(e *formula.Expr) *finding.Finding {
	parameters, known := v.functions[e.Text]
	if !known {
		return finding.New(finding.UnknownName, "", "there is no function %q", e.Text).
			WithHint(finding.Suggest(e.Text, slices.Sorted(maps.Keys(v.functions))))
	}
	for i, argument := range e.Args {
		switch parameters[min(i, len(parameters)-1)] {
		case "order", "layout":
			// The argument is a word of the function's own, and no name.
		case "body":
			if !slices.Contains(v.bodies, argument.Text) {
				return finding.New(finding.UnknownName, "", "the robot has no body %q", argument.Text).
					WithHint(finding.Suggest(argument.Text, v.bodies))
			}
		default:
			if f := v.check(argument); f != nil {
				return f
			}
		}
	}
	return nil
}
