package emit

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
)

// The flags by which a controller refuses a step that is called out of order. Each feed has one too.
const (
	observed = "observed"
	acted    = "acted"
	// Drawn tells that the state has this tick's random signals, in a language where a caller could forget them.
	Drawn = "drawn"
)

// Flag is a new value for one of those.
type Flag struct {
	Name  string
	Value bool
}

// flagAfter names the flag that tells that a stage before Act has run on this tick.
func flagAfter(stage *ir.Stage) string {
	if stage.ID == ir.Observe {
		return observed
	}
	return "did_" + stage.Name()
}

// TickFlags lists those that tell how far this tick has come.
func TickFlags(program *ir.Program) []string {
	return lists.Map(program.Schedule[:len(program.Schedule)-1], flagAfter)
}

// Flags lists all those of a program's schedule. A reset clears them.
func Flags(program *ir.Program) []string { return append(TickFlags(program), acted) }

// turn gives the flag that a stage of the schedule needs, and what it does to the flags. A stage that is run again
// makes the later ones stale.
func turn(program *ir.Program, at int) (needs string, sets []Flag) {
	flags := Flags(program)
	beforeAct := TickFlags(program)
	if at > 0 {
		needs = flags[at-1]
	}
	stale := beforeAct
	if at < len(beforeAct) {
		stale = beforeAct[at+1:]
	}
	for _, flag := range stale {
		sets = append(sets, Flag{flag, false})
	}
	return needs, append(sets, Flag{flags[at], true})
}

// WithDraw has Observe need the flag Drawn, and Act clear it, if the program has random signals.
func (s Step) WithDraw(program *ir.Program) Step {
	switch {
	case RandomSignals(program) == nil:
	case s.ID == ir.Observe:
		s.Needs = Drawn
	case s.ID == ir.Act:
		s.Sets = append(slices.Clone(s.Sets), Flag{Drawn, false})
	}
	return s
}

// RandomSignals lists the signals that a controller draws.
func RandomSignals(program *ir.Program) (ports []*ir.Port) {
	for _, port := range program.Observe().Inputs {
		if port.Random != "" {
			ports = append(ports, port)
		}
	}
	return ports
}

// Spelling is how a back end names what a schedule is made of.
type Spelling struct {
	Step, Network func(name string) string
	Slot          func(*ir.Slot) string
}

// Round is a part of a tick, for a template: a feed, and the networks that may run after it.
type Round struct {
	// Feed is empty for the networks that follow Observe.
	Feed     string
	Networks []RoundNetwork
}

// RoundNetwork is one of several networks, for a template.
type RoundNetwork struct {
	// Name is the contract's, and ID the back end's. Due is the slot, or empty if the network always runs.
	Name, ID, Due string
}

// Rounds describes the schedule. It is nil if the contract has one network.
func (r *Request) Rounds(spell Spelling) (rounds []Round) {
	if r.Program.Networks()[0].Name == "" {
		return nil
	}
	for _, stage := range r.Program.Schedule[:len(r.Program.Schedule)-1] {
		var round Round
		if stage.ID.IsFeed() {
			round.Feed = spell.Step(stage.Name())
		}
		for _, network := range stage.Networks {
			described := RoundNetwork{network.Name, spell.Network(network.Name), SlotName(network.Due, spell.Slot)}
			round.Networks = append(round.Networks, described)
		}
		rounds = append(rounds, round)
	}
	return rounds
}
