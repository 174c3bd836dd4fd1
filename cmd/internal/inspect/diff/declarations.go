package diff

import (
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// declarations compares what formulas refer to by name. A contract keeps only those that it uses.
func (d *differ) declarations() {
	values := paired(d.old.Values, d.new.Values, (*pb.NamedFormula).GetName, d.value)
	state := paired(d.old.State, d.new.State, (*pb.State).GetName, d.state)
	constants := paired(d.old.Constants, d.new.Constants, (*pb.Constant).GetName, d.constant)
	all := unpaired{
		removed: slices.Concat(values.removed, state.removed, constants.removed),
		added:   slices.Concat(values.added, state.added, constants.added),
	}
	if d.eitherIsUncompiled() {
		return
	}
	if d.formulas == nil && all.any() {
		d.add(finding.Changed, Behavior, at(""), "", "the contract %s, and %s", all, unknownEffect)
	} else if len(all.removed) > 0 && len(all.added) > 0 {
		d.formulas.text += "; the contract " + all.String() + ", which are not compared"
	}
}

func (d *differ) value(a, b *pb.NamedFormula) {
	p := at(finding.Path("values", b.Name))
	d.formula(p, b.Name, a.Formula, b.Formula, false)
	d.fields(a, b, p, b.Name).except("formula").rest()
}

func (d *differ) state(a, b *pb.State) {
	p := at(finding.Path("state", b.Name))
	d.formula(p.field("update"), b.Name, a.Update, b.Update, false)
	d.order(finding.JointOrder, p.field("joints"), b.Name, a.Joints, b.Joints)
	d.fields(a, b, p, b.Name).except("update", "joints").firstAs(d.kindOfName(b.Name), "initial", "when").rest()
}

// kindOfName is the kind of a change to a state or a constant.
func (d *differ) kindOfName(name string) finding.Kind {
	if d.clocks[name] {
		return finding.Phase
	}
	return finding.Changed
}

func (d *differ) signals() {
	signals := paired(d.old.Signals, d.new.Signals, (*pb.Signal).GetName, d.signal)
	if !signals.any() || d.eitherIsUncompiled() {
		return
	}
	text := "the caller's list of signals " + signals.String()
	if d.formulas != nil {
		d.formulas.text += "; " + text
	} else {
		d.add(finding.TermSet, Callers, at("signals"), "", "%s", text)
	}
}

func (d *differ) signal(a, b *pb.Signal) {
	followsRoot := a.Frame == d.old.Robot.Root && b.Frame == d.new.Robot.Root
	followsAnchor := a.Frame == d.old.Robot.Anchor && b.Frame == d.new.Robot.Anchor
	if followsRoot || followsAnchor {
		a.Frame = b.Frame
	}
	if differs(a, b, "names") {
		d.elementNames(a, b)
	}
	p := at(finding.Path("signals", b.Name))
	d.fields(a, b, p, b.Name).except("names").first("type", "shape", "per_step").rest()
}

func (d *differ) elementNames(a, b *pb.Signal) {
	p := at(finding.Path("signals", b.Name) + ".names")
	names, oldOrder, newOrder := compareNames(a.Names, b.Names)
	if names.any() {
		sameSize := len(a.Names) == len(b.Names) || !slices.ContainsFunc(d.new.Inputs, d.resized)
		d.add(finding.TermSet, classBySize(sameSize), p, b.Name, "%s: its elements mean other things", names)
	} else if !slices.Equal(oldOrder, newOrder) {
		d.add(finding.TermOrder, Behavior, p, b.Name,
			"%s: the old weights read each as another", permutation(oldOrder, newOrder))
	}
	a.Shape = b.Shape
}

func (d *differ) resized(input *pb.Input) bool {
	older := contract.ByName(d.old.loaded.Contract.Inputs)[input.Name]
	return contract.Size(input.Shape) != contract.Size(older.GetShape())
}

func (d *differ) constant(a, b *pb.Constant) {
	p := at(finding.Path("constants", b.Name))
	d.fields(a, b, p, b.Name).except("values").rest()
	if !a.PerJoint && len(a.Values) != len(b.Values) {
		d.add(finding.Changed, Behavior, p, b.Name, "%d values become %d", len(a.Values), len(b.Values))
		return
	}
	var list shifts
	inOld := contract.Positions(d.old.labels(a))
	for j, name := range d.new.labels(b) {
		if i, ok := inOld[name]; ok {
			list.note(name, a.Values[i], b.Values[j])
		}
	}
	if list != nil {
		values := lists.Map(list, func(s shift) string { return "[" + s.name + "] " + s.text() })
		d.add(list.kind(d.kindOfName(b.Name)), Behavior, p, b.Name,
			"%s: each formula that uses it gives other values", few(values))
	}
}

// labels names the values of a constant, by joint or else by index.
func (s *side) labels(constant *pb.Constant) []string {
	names := make([]string, len(constant.Values))
	for i := range names {
		if constant.PerJoint {
			names[i] = element(s.PolicyJoints, i, "")
		} else {
			names[i] = strconv.Itoa(i)
		}
	}
	return names
}
