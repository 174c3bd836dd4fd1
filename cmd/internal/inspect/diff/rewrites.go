package diff

import (
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// rewrittenFormulas takes over the new formulas and declarations if they give the very same program, as they do when
// a part of a formula has become a named value.
func (d *differ) rewrittenFormulas() {
	rewritten := proto.CloneOf(d.old.Contract)
	if !takeFormulas(rewritten, d.new.Contract) ||
		contract.Fingerprint(rewritten) == contract.Fingerprint(d.old.Contract) {
		return
	}
	program := programText(rewritten)
	if program == "" || program != programText(d.old.Contract) {
		return
	}
	takeFormulas(d.old.Contract, d.new.Contract)
	d.add(finding.Changed, Restamp, at(""), "", "formulas are written otherwise, and give the same controller")
}

// takeFormulas gives a policy those of another, and reports whether the two have as many.
func takeFormulas(c, from *pb.Contract) bool {
	declarations := proto.CloneOf(&pb.Contract{Values: from.Values, State: from.State, Constants: from.Constants})
	c.Values, c.State, c.Constants = declarations.Values, declarations.State, declarations.Constants
	own, theirs := policyFormulas(c), policyFormulas(from)
	if len(own) != len(theirs) {
		return false
	}
	for i := range own {
		*own[i] = *theirs[i]
	}
	return true
}

func policyFormulas(c *pb.Contract) []*string {
	training := c.Training
	c.Training = nil
	defer func() { c.Training = training }()
	return contract.Formulas(c)
}

// programText is empty for a contract that is not valid.
func programText(c *pb.Contract) string {
	if contract.Validate(c) != nil {
		return ""
	}
	controller, findings := lower.Lower(c, lower.ForLoops)
	// Before a reset, a state does not follow the time.
	if findings == nil && controller.WarmUpTicks == 0 && slices.ContainsFunc(c.State, countsTime) {
		controller, findings = lower.Lower(withoutTimers(c), lower.ForLoops)
	}
	if findings != nil {
		return ""
	}
	if controller.Guarded != nil {
		return controller.Guarded.String()
	}
	return controller.Program.String()
}

// countsTime reports whether a state only adds up the ticks' lengths since the reset.
func countsTime(state *pb.State) bool {
	return state.Initial == "0" && state.Update == state.Name+" + dt" && !state.KeepOnReset
}

// withoutTimers gives a contract that reads the time, in place of each state that counts it.
func withoutTimers(c *pb.Contract) *pb.Contract {
	c = proto.CloneOf(c)
	for _, state := range c.State {
		value := &pb.NamedFormula{Name: state.Name, Formula: "time"}
		if state.When == pb.State_BEFORE_READ {
			value.Formula = "time + dt"
		}
		if countsTime(state) {
			c.Values = append(c.Values, value)
		}
	}
	c.State = slices.DeleteFunc(c.State, countsTime)
	sortByName(c.Values)
	return c
}
