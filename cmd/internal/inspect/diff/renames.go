package diff

import (
	"cmp"
	"maps"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/contract/formula"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// The functions here give the old contract the new one's names, so that what was renamed is still compared.

// renaming maps old names to new ones.
type renaming map[string]string

func (r renaming) of(name string) string { return cmp.Or(r[name], name) }

func (r renaming) applyTo(names ...*string) {
	for _, name := range names {
		*name = r.of(*name)
	}
}

func (r renaming) applyToAll(names []string) { copy(names, lists.Map(names, r.of)) }

func (r renaming) String() string {
	return few(lists.Map(slices.Sorted(maps.Keys(r)), func(old string) string { return old + " is now " + r[old] }))
}

// renamedJoints pairs a joint that the robot lost with one that it gained in the same place of a list.
func (d *differ) renamedJoints(older, newer []string) renaming {
	renamed := renaming{}
	if len(older) != len(newer) {
		return renamed
	}
	for i, oldName := range older {
		if d.new.joints[oldName] == nil && d.old.joints[newer[i]] == nil {
			renamed[oldName] = newer[i]
		}
	}
	return renamed
}

// renameJointsByMotor follows joints that keep their motor numbers, and so are sure to be the same.
func (d *differ) renameJointsByMotor() {
	renamed := d.renamedJoints(contract.MotorOrder(d.old.Contract), contract.MotorOrder(d.new.Contract))
	if len(renamed) > 0 && !d.eitherNumbersJoints() {
		d.add(finding.TermSet, Restamp, at("robot.joints"), "",
			"%s: each keeps its motor, and callers must use the new names", renamed)
	}
	d.renameJoints(renamed)
}

// renameJointsByPlace follows joints that keep their places in the policy.
func (d *differ) renameJointsByPlace() {
	renamed := d.renamedJoints(d.old.PolicyJoints, d.new.PolicyJoints)
	if len(renamed) > 0 && !d.eitherNumbersJoints() {
		d.add(finding.TermSet, Behavior, at("joints"), "",
			"%s: callers must use the new names, and unless these are the same joints, the network drives others", renamed)
	}
	d.renameJoints(renamed)
}

func (d *differ) renameJoints(r renaming) {
	if len(r) == 0 {
		return
	}
	maps.Copy(d.renamed, r)
	c := d.old.Contract
	r.applyToAll(c.PolicyJoints)
	r.applyToAll(c.Training.Data.GetJoints())
	r.applyToAll(c.Training.Data.GetGrippers())
	for _, joint := range c.Robot.Joints {
		r.applyTo(&joint.Name)
	}
	for _, joint := range c.Action.Joints {
		r.applyTo(&joint.Name)
	}
	for _, motor := range c.Deployment.Motors {
		r.applyTo(&motor.Joint)
	}
	for _, joint := range c.Deployment.Guards.GetJoints() {
		r.applyTo(&joint.Name)
	}
	for _, of := range slices.Concat(c.Normalization.GetState(), c.Normalization.GetAction()) {
		r.applyTo(&of.Name)
	}
	for _, state := range slices.Concat(c.State, c.Training.State) {
		r.applyToAll(state.Joints)
	}
	for _, term := range contract.Terms(c) {
		r.applyToAll(term.Joints)
		for _, start := range term.Feedback.GetInitialByJoint() {
			r.applyTo(&start.Name)
		}
	}
	d.old.finishRenaming(r, formula.Field)
}

// renameBodies follows the body that a joint moves, and its parents. Nothing reads the name of a fixed root.
func (d *differ) renameBodies() {
	older, newer := d.old.Robot, d.new.Robot
	oldBodies, newBodies := contract.ByName(older.Bodies), contract.ByName(newer.Bodies)
	r, taken := renaming{}, map[string]bool{}
	pair := func(a, b string) bool {
		isGone := a != "" && newBodies[a] == nil && a != newer.Root && r[a] == ""
		isNew := b != "" && oldBodies[b] == nil && b != older.Root && !taken[b]
		if isGone && isNew {
			r[a], taken[b] = b, true
		}
		return isGone && isNew
	}
	paired(older.Joints, newer.Joints, (*pb.Joint).GetName, func(a, b *pb.Joint) {
		oldName, newName := a.Body, b.Body
		pair(oldName, newName)
		for pair(oldBodies[oldName].GetParent(), newBodies[newName].GetParent()) {
			oldName, newName = oldBodies[oldName].Parent, newBodies[newName].Parent
		}
	})
	if older.FixedBase && newer.FixedBase {
		pair(older.Root, newer.Root)
	}
	if len(r) == 0 {
		return
	}
	d.add(finding.Changed, Restamp, at("robot.bodies"), "", "of the bodies, %s", r)
	r.applyTo(&older.Root, &older.Anchor)
	r.applyToAll(d.old.Training.Bodies)
	for _, body := range older.Bodies {
		r.applyTo(&body.Name, &body.Parent)
	}
	for _, joint := range older.Joints {
		r.applyTo(&joint.Body)
	}
	for _, signal := range slices.Concat(d.old.Signals, d.old.Training.Signals) {
		r.applyTo(&signal.Frame)
	}
	for _, mount := range d.old.Deployment.Mounts {
		r.applyTo(&mount.Body)
	}
	for _, term := range contract.Terms(d.old.Contract) {
		r.applyToAll(term.Bodies)
	}
	d.old.finishRenaming(r, formula.Name, formula.String, formula.Field)
}

// renameDeclarations pairs the values, the state and the constants that went with those that came.
func (d *differ) renameDeclarations() {
	r := renaming{}
	oldUses, newUses := d.old.namesByFirstUse(), d.new.namesByFirstUse()
	pairByUse(r, d.old.Values, d.new.Values, oldUses, newUses, (*pb.NamedFormula).GetFormula)
	pairByUse(r, d.old.State, d.new.State, oldUses, newUses, (*pb.State).GetUpdate)
	pairByUse(r, d.old.Constants, d.new.Constants, oldUses, newUses, func(*pb.Constant) string { return "" })
	// Another sort of declaration may have the new name already.
	maps.DeleteFunc(r, func(_, name string) bool { return slices.Contains(oldUses, name) })
	if len(r) == 0 {
		return
	}
	d.add(finding.Changed, Restamp, at(""), "", "in the formulas, %s", r)
	for _, value := range d.old.Values {
		r.applyTo(&value.Name)
	}
	for _, state := range d.old.State {
		r.applyTo(&state.Name)
	}
	for _, constant := range d.old.Constants {
		r.applyTo(&constant.Name)
	}
	d.old.finishRenaming(r, formula.Name)
}

// pairByUse takes the declarations of one sort in the order of their first uses. Of several, it pairs only those
// whose formulas have the same form.
func pairByUse[T contract.Named](r renaming, older, newer []T, oldUses, newUses []string, formulaOf func(T) string) {
	inOld, inNew := contract.ByName(older), contract.ByName(newer)
	onlyIn := func(uses []string, own, other map[string]T) []string {
		return slices.DeleteFunc(slices.Clone(uses), func(name string) bool {
			_, isOwn := own[name]
			_, isShared := other[name]
			return !isOwn || isShared
		})
	}
	gone, come := onlyIn(oldUses, inOld, inNew), onlyIn(newUses, inNew, inOld)
	if len(gone) != len(come) {
		return
	}
	for i, name := range gone {
		if len(gone) == 1 || withoutNames(formulaOf(inOld[name])) == withoutNames(formulaOf(inNew[come[i]])) {
			r[name] = come[i]
		}
	}
}

func withoutNames(text string) string {
	return parse(text).Substitute(func(string) *formula.Expr { return &formula.Expr{Kind: formula.Name} }).String()
}

// namesByFirstUse lists the names in a contract's formulas, with those in a declaration where that is first used.
func (s *side) namesByFirstUse() (names []string) {
	definitions := map[string][]string{}
	for _, value := range s.Values {
		definitions[value.Name] = []string{value.Formula}
	}
	for _, state := range s.State {
		definitions[state.Name] = []string{state.Initial, state.Update}
	}
	seen := map[string]bool{}
	var visit func(text string)
	visit = func(text string) {
		contract.EachPart(text, nil, func(part *formula.Expr) {
			if part.Kind != formula.Name || seen[part.Text] {
				return
			}
			seen[part.Text] = true
			names = append(names, part.Text)
			for _, definition := range definitions[part.Text] {
				visit(definition)
			}
		})
	}
	for _, text := range contract.Formulas(s.Contract) {
		visit(*text)
	}
	return names
}

// finishRenaming renames some kinds of part in each formula, and sorts again the lists that go by name.
func (s *side) finishRenaming(r renaming, kinds ...formula.Kind) {
	for _, text := range contract.Formulas(s.Contract) {
		*text = parse(*text).Rewrite(func(part *formula.Expr) *formula.Expr {
			if slices.Contains(kinds, part.Kind) {
				r.applyTo(&part.Text)
			}
			return nil
		}).String()
	}
	sortByName(s.Robot.Joints[len(s.PolicyJoints):])
	sortByName(s.Robot.Bodies)
	sortByName(s.Values)
	sortByName(s.State)
	sortByName(s.Constants)
	sortByName(s.Normalization.GetState())
	sortByName(s.Normalization.GetAction())
	sortByName(s.Deployment.Guards.GetJoints())
	s.index()
}

func sortByName[T contract.Named](items []T) {
	slices.SortFunc(items, func(a, b T) int { return cmp.Compare(a.GetName(), b.GetName()) })
}
