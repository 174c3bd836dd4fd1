package engine

import (
	"cmp"
	"errors"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/runtime/latch"
)

// Stopped is why a guarded controller is stopped. A step that gives it gives the stop's command too.
type Stopped string

func (s Stopped) Error() string { return string(s) }

// byCaller is the reason for a stop that no guard asked for.
const byCaller = "the caller stopped it"

// The steps of the start-up sequence go by the stages that they lead to.
const (
	Stand       = ir.StandTick
	StartPolicy = ir.CheckStood
)

// Inputs lists the ports of a step. A guarded controller's Observe and Publish also take the guards' own signals,
// and then the inputs of CheckTiming.
func Inputs(controller *lower.Controller, id ir.StageID, guarded bool) []*ir.Port {
	switch {
	case id == Stand:
		return nil
	case id == StartPolicy:
		return controller.Guarded.Signals()
	case id != ir.Observe && id != ir.Publish:
		return stageOrEmpty(whole(controller), id).Inputs
	case guarded:
		return append(controller.Guarded.Signals(), controller.Guarded.Stage(ir.CheckTiming).Inputs...)
	}
	return controller.Program.Observe().Inputs
}

// Outputs lists the ports that a step gives.
func Outputs(controller *lower.Controller, id ir.StageID) []ir.Output {
	if givesCommand(id) {
		id = ir.Act
	}
	return stageOrEmpty(whole(controller), id).Outputs
}

func givesCommand(id ir.StageID) bool { return id == ir.Act || id == ir.Publish || id == ir.Stop }

func stageOrEmpty(program *ir.Program, id ir.StageID) *ir.Stage {
	return cmp.Or(program.Stage(id), &ir.Stage{})
}

// guarded adds guards to an engine that has none of its own. They run on a second one, in this process.
type guarded struct {
	*lower.Controller
	inner, guards Engine
	latch         *latch.Controller
	values        map[*ir.Port][]float64
	// broken is set if an engine could not run at all.
	broken error
}

type starter func(*lower.Controller, lower.Caller) (Engine, error)

func withGuards(start, startGuards starter) starter {
	return func(controller *lower.Controller, caller lower.Caller) (Engine, error) {
		if !caller.Guarded {
			return start(controller, caller)
		}
		caller.Guarded = false
		g := &guarded{Controller: controller, values: map[*ir.Port][]float64{}}
		var err error
		if g.guards, err = startGuards(controller, caller); err != nil {
			return nil, err
		}
		g.inner, err = start(controller, caller)
		g.latch = latch.New(controller.Guarded, stages{g})
		return g, err
	}
}

// stages is the latch's view of the two engines.
type stages struct{ *guarded }

func (s stages) Reset() { s.broken = errors.Join(s.inner.Reset(), s.guards.Reset()) }

func (s stages) Run(id ir.StageID) error {
	engine := s.inner
	if id.IsGuard() {
		engine = s.guards
	}
	var inputs [][]float64
	ports := Inputs(s.Controller, id, false)
	if id.IsGuard() {
		ports = s.Guarded.Stage(id).Inputs
	}
	for _, port := range ports {
		inputs = append(inputs, s.values[port])
	}
	outputs, err := engine.Run(id, inputs)
	// The guards compare with a reference that the model gave, so their engine has to keep up.
	if s.Contract.Reference != nil && !id.IsGuard() && err == nil {
		_, err = s.guards.Run(id, inputs)
	}
	if _, refused := errors.AsType[Refusal](err); err != nil && !refused {
		s.broken = err
	}
	for i, output := range outputs {
		s.values[s.Guarded.Stage(id).Outputs[i].Port] = output
	}
	return err
}

func (g *guarded) Reset() error {
	if !g.latch.Stands() {
		g.latch.Clear()
	}
	return g.broken
}

func (g *guarded) Due(network string) (bool, error) {
	if g.latch.Stopped() != nil || g.latch.Stands() {
		return false, nil
	}
	return g.inner.Due(network)
}

func (g *guarded) Close() error { return g.inner.Close() }

func (g *guarded) Run(id ir.StageID, inputs [][]float64) (outputs [][]float64, err error) {
	for i, port := range Inputs(g.Controller, id, true) {
		g.values[port] = inputs[i]
	}
	last := g.Guarded.Stage(ir.LimitCommand)
	if !givesCommand(id) {
		last = g.Guarded.Stage(id)
	}
	switch id {
	case ir.Prime:
		return nil, stages{g}.Run(id)
	case Stand:
		if g.latch.IsFresh() {
			_ = g.latch.Stop(errors.New("it is to stand")) // the command is not sent
		}
		if g.latch.Stopped() != nil {
			g.latch.Stand()
		}
	case StartPolicy:
		if refusal := g.latch.Start(); refusal != nil {
			err = Refusal(refusal.Error())
		}
	case ir.Observe:
		g.latch.Observe()
	case ir.Look:
		g.latch.Look()
	case ir.WarmUp:
		g.latch.WarmUp()
	case ir.Act:
		err = g.latch.Act()
	case ir.Publish:
		err = g.latch.Publish()
	case ir.Stop:
		err = g.latch.Stop(errors.New(byCaller))
	default:
		g.latch.Feed(id)
	}
	if err := cmp.Or(g.broken, err); err != nil {
		return nil, err
	}
	for _, output := range last.Outputs {
		outputs = append(outputs, g.values[output.Port])
	}
	if reason := g.latch.Stopped(); reason != nil {
		return outputs, Stopped(reason.Error())
	}
	return outputs, nil
}
