package diff

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/contract/formula"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// renames gives the old contract the new one's names, so that what was renamed is still compared.
func (d *differ) renames() {
	d.renameJoints()
	renameOne(d, d.old.Values, d.new.Values, func(value *pb.NamedFormula) *string { return &value.Name })
	renameOne(d, d.old.State, d.new.State, func(state *pb.State) *string { return &state.Name })
	renameOne(d, d.old.Constants, d.new.Constants, func(constant *pb.Constant) *string { return &constant.Name })
	d.old.index()
}

// renameJoints pairs a joint that the robot lost with one that it gained in the same place of the policy.
func (d *differ) renameJoints() {
	if len(d.old.PolicyJoints) != len(d.new.PolicyJoints) {
		return
	}
	var said []string
	for i, oldName := range d.old.PolicyJoints {
		newName := d.new.PolicyJoints[i]
		if d.new.joints[oldName] == nil && d.old.joints[newName] == nil {
			d.renamed[oldName] = newName
			said = append(said, oldName+" is now "+newName)
		}
	}
	if said == nil {
		return
	}
	d.add(finding.TermSet, Behavior, at("joints"), "",
		"%s: callers must use the new names, and unless these are the same joints, the network drives others",
		few(said))
	all := func(names []string) { copy(names, lists.Map(names, d.newName)) }
	all(d.old.PolicyJoints)
	for _, joint := range d.old.Robot.Joints {
		joint.Name = d.newName(joint.Name)
	}
	for _, joint := range d.old.Action.Joints {
		joint.Name = d.newName(joint.Name)
	}
	for _, motor := range d.old.Deployment.Motors {
		motor.Joint = d.newName(motor.Joint)
	}
	for _, joint := range d.old.Deployment.Guards.GetJoints() {
		joint.Name = d.newName(joint.Name)
	}
	for _, state := range d.old.State {
		all(state.Joints)
	}
	for term := range d.old.terms {
		all(term.Joints)
		for _, start := range term.Feedback.GetInitialByJoint() {
			start.Name = d.newName(start.Name)
		}
	}
	d.old.rewrite(func(part *formula.Expr) {
		if part.Kind == formula.Field {
			part.Text = d.newName(part.Text)
		}
	})
}

func (d *differ) newName(joint string) string {
	if name, ok := d.renamed[joint]; ok {
		return name
	}
	return joint
}

// renameOne pairs the only declaration of a sort that went with the only one that came.
func renameOne[T contract.Named](d *differ, older, newer []T, name func(T) *string) {
	names, _, _ := compareNames(contract.Names(older), contract.Names(newer))
	if len(names.removed) != 1 || len(names.added) != 1 {
		return
	}
	oldName, newName := names.removed[0], names.added[0]
	*name(contract.ByName(older)[oldName]) = newName
	d.old.rewrite(func(part *formula.Expr) {
		if part.Kind == formula.Name && part.Text == oldName {
			part.Text = newName
		}
	})
	d.add(finding.Changed, Callers, at(""), "",
		"%s is now called %s: the name is in the fingerprint, so generate and stamp again", oldName, newName)
}

// rewrite lets edit change each part of each formula.
func (s *side) rewrite(edit func(part *formula.Expr)) {
	var texts []*string
	for term := range s.terms {
		texts = append(texts, &term.Formula)
		if term.History.GetFillValue() != "" {
			texts = append(texts, &term.History.FillValue)
		}
	}
	for _, named := range slices.Concat(s.Values, s.Action.Channels, s.Action.FromRow, s.Reference.GetSignals()) {
		texts = append(texts, &named.Formula)
	}
	for _, state := range s.State {
		texts = append(texts, &state.Initial, &state.Update)
	}
	for _, joint := range s.Robot.Joints {
		texts = append(texts, contract.ChannelFormulas(joint.Command)...)
	}
	for _, joint := range s.Action.Joints {
		texts = append(texts, contract.JointTexts(joint)...)
	}
	for term := range s.terms {
		for _, start := range term.Feedback.GetInitialByJoint() {
			texts = append(texts, &start.Formula)
		}
	}
	for _, text := range texts {
		edited := parse(*text).Rewrite(func(part *formula.Expr) *formula.Expr {
			edit(part)
			return nil
		})
		*text = edited.String()
	}
}
