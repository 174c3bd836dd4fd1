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
	lostValues, newValues := paired(d.old.Values, d.new.Values, (*pb.NamedFormula).GetName, func(a, b *pb.NamedFormula) {
		d.formula(at(finding.Path("values", b.Name)), b.Name, a.Formula, b.Formula, false)
		d.unknown(a, b, at(finding.Path("values", b.Name)), Behavior, "formula")
	})
	lostState, newState := paired(d.old.State, d.new.State, (*pb.State).GetName, func(a, b *pb.State) {
		p, kind := at(finding.Path("state", b.Name)), map[bool]finding.Kind{true: finding.Phase, false: finding.Changed}[d.clocks[b.Name]]
		d.formula(p.field("update"), b.Name, a.Update, b.Update, false)
		d.order(finding.JointOrder, p.field("joints"), b.Name, a.Joints, b.Joints)
		d.apply(a, b, p, b.Name, Behavior, "update joints",
			rule{"initial", kind, "", "it starts elsewhere after a reset"}, rule{"when", kind, "", "it is read a tick earlier or later"})
	})
	lostConstants, newConstants := paired(d.old.Constants, d.new.Constants, (*pb.Constant).GetName, d.constant)
	if removed, added := slices.Concat(lostValues, lostState, lostConstants), slices.Concat(newValues, newState, newConstants); d.formulas == nil && len(removed)+len(added) > 0 {
		d.add(finding.Changed, Behavior, at(""), "", "the contract %s, and no rule knows the effect: do not take it for safe", comings(removed, added))
	} else if removed != nil && added != nil {
		d.formulas.text += "; the contract " + comings(removed, added) + ", which are not compared"
	}

	removed, added := paired(d.old.Signals, d.new.Signals, (*pb.Signal).GetName, func(a, b *pb.Signal) {
		if a.Frame == d.old.Robot.Root && b.Frame == d.new.Robot.Root || a.Frame == d.old.Robot.Anchor && b.Frame == d.new.Robot.Anchor {
			a.Frame = b.Frame
		}
		if differs(a, b, "names") {
			d.elementNames(a, b)
		}
		const other = "the caller must supply other values"
		d.apply(a, b, at(finding.Path("signals", b.Name)), b.Name, Callers, "names",
			rule{"type", finding.TermSet, "", other}, rule{"shape", finding.TermSet, "", other}, rule{"per_step", finding.Lookahead, "", other}, rule{"per_body", finding.Changed, Training, other},
			rule{"unit", finding.Units, Behavior, "the same formula gets values of another size"}, rule{"frame", finding.Frame, Behavior, "the same formula gets it in other axes"},
			rule{"source", finding.PrivilegedSignal, "", "the robot must come by it in another way"})
	})
	if (removed != nil || added != nil) && d.formulas != nil {
		d.formulas.text += "; the caller's list of signals " + comings(removed, added)
	} else if removed != nil || added != nil {
		d.add(finding.TermSet, Callers, at("signals"), "", "the caller's list of signals %s", comings(removed, added))
	}
}

func (d *differ) elementNames(a, b *pb.Signal) {
	p := at(finding.Path("signals", b.Name) + ".names")
	if removed, added, oldOrder, newOrder := compareNames(a.Names, b.Names); removed != nil || added != nil {
		d.add(finding.TermSet, map[bool]string{true: Behavior, false: Weights}[len(a.Names) == len(b.Names) || !slices.ContainsFunc(d.new.Inputs, d.resized)], p, b.Name,
			"%s: its elements mean other things", comings(removed, added))
	} else if !slices.Equal(oldOrder, newOrder) {
		d.add(finding.TermOrder, Behavior, p, b.Name, "%s: the old weights read each as another", permutation(oldOrder, newOrder))
	}
	a.Shape = b.Shape
}

func (d *differ) resized(input *pb.Input) bool {
	return contract.Size(input.Shape) != contract.Size(contract.ByName(d.old.loaded.Contract.Inputs)[input.Name].GetShape())
}

func (d *differ) constant(a, b *pb.Constant) {
	p := at(finding.Path("constants", b.Name))
	labels := func(constant *pb.Constant, s *side) []string {
		names := make([]string, len(constant.Values))
		for i := range names {
			if names[i] = strconv.Itoa(i); constant.PerJoint {
				names[i] = element(s.PolicyJoints, i, "")
			}
		}
		return names
	}
	if d.unknown(a, b, p, Behavior, "values"); !a.PerJoint && len(a.Values) != len(b.Values) {
		d.add(finding.Changed, Behavior, p, b.Name, "%d values become %d", len(a.Values), len(b.Values))
		return
	}
	var list shifts
	inOld := contract.Positions(labels(a, d.old))
	for j, name := range labels(b, d.new) {
		if i, ok := inOld[name]; ok {
			list.note(name, a.Values[i], b.Values[j])
		}
	}
	if list != nil {
		d.add(list.kind(map[bool]finding.Kind{true: finding.Phase, false: finding.Changed}[d.clocks[b.Name]]), Behavior, p, b.Name, "%s: each formula that uses it gives other values",
			few(lists.Map(list, func(s shift) string { return "[" + s.name + "] " + fromTo(s.old, s.new) })))
	}
}
