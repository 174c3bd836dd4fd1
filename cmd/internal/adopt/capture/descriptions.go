package capture

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// What no field of a contract can state and no replay can show is kept in descriptions, after these words, and compared
// as text.
const (
	computedBy  = "what training computes as "
	assumes     = "Training assumes that "
	seesThrough = "Training sees through "
)

// otherFunctions also covers a term whose signal has been replaced by a formula, as a recording exercises only some of
// that.
func (r *Recording) otherFunctions(c *pb.Contract) (findings finding.List) {
	for _, t := range r.terms() {
		for _, described := range r.descriptionsOf(t, c) {
			was, isCaptured := strings.CutPrefix(described.text, computedBy)
			if isCaptured && !startsWithSentence(was, t.Function) {
				findings.Add(finding.TermSet, described.field+".description",
					"%s was %s, and the environment now computes %s", t.Name, was, t.Function).
					WithHint("if the robot's side still fits, capture again or correct this description")
				break
			}
		}
	}
	return findings
}

type description struct{ field, text string }

// descriptionsOf returns that of a term's signal, and those of the terms that no longer just read that signal.
func (r *Recording) descriptionsOf(t term, c *pb.Contract) []description {
	name := r.signalNames[t.Key]
	all := []description{{finding.Path("signals", name), contract.ByName(c.Signals)[name].GetDescription()}}
	if name == "" || !r.isOnlyTermCalled(t.Name) {
		return all
	}
	for _, input := range c.Inputs {
		if at := slices.Index(contract.Names(input.Terms), t.Name); at >= 0 && input.Terms[at].Formula != name {
			all = append(all, description{contract.TermField(input, at), input.Terms[at].Description})
		}
	}
	return all
}

func (r *Recording) isOnlyTermCalled(name string) bool {
	return len(slices.DeleteFunc(r.terms(), func(t term) bool { return t.Name != name })) == 1
}

func (r *Recording) assumed() []string {
	return lists.Map(r.Assumptions, func(assumption string) string { return assumes + assumption + "." })
}

func (r *Recording) seenThrough() []string {
	return lists.Map(r.lenses, func(lens string) string { return seesThrough + lens + "." })
}

func (r *Recording) otherAssumptions(c *pb.Contract) (findings finding.List) {
	if changes := changedSentences(c.Description, assumes, r.assumed()); changes != "" {
		findings.Add(finding.Gains, "description", "the environment's motors are not those of the contract").
			WithHint(changes)
	}
	// A contract that was written by hand need not describe the simulator's cameras.
	changes := changedSentences(c.Description, seesThrough, r.seenThrough())
	if changes != "" && strings.Contains(c.Description, seesThrough) {
		findings.Add(finding.ImageGeometry, "description", "the environment's cameras are not those of the contract").
			WithHint(changes)
	}
	return findings
}

// changedSentences compares those sentences of a description that have some start with the ones that are wanted.
func changedSentences(text, start string, wanted []string) string {
	var changes []string
	for _, sentence := range wanted {
		if !strings.Contains(text, sentence) {
			changes = append(changes, "it lacks this: "+sentence)
		}
		text = strings.ReplaceAll(text, sentence, "")
	}
	for _, rest := range strings.Split(text, start)[1:] {
		sentence, _, _ := strings.Cut(rest, ". ")
		changes = append(changes, "this no longer holds: "+start+strings.TrimSpace(sentence))
	}
	return strings.Join(changes, "\n    ")
}
