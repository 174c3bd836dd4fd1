package engine

import (
	"cmp"
	"errors"
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/interp"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/runtime/vm"
)

// whole is a controller's program, with its guards if it has any.
func whole(controller *lower.Controller) *ir.Program {
	return cmp.Or(controller.Guarded, controller.Program)
}

// machine is an engine in this process. It runs a guard like any other stage, and latches nothing.
type machine struct {
	reset func()
	// run takes a value for each of the stage's own inputs.
	run func(stage *ir.Stage, inputs [][]float64) ([][]float64, error)
	// rehearse is run, but leaves the state as it is. It is nil if the machine cannot.
	rehearse func(stage *ir.Stage, inputs [][]float64) ([][]float64, error)
	// holds gives the value of a slot that is one condition.
	holds func(*ir.Slot) bool
	// skipLook lets the tick go on as if Look had run. It is nil if the machine cannot.
	skipLook func()
	// program has the stages.
	program *ir.Program
	// joints names the robot's joints, for a guard's message.
	joints []string
}

func (m machine) Reset() error {
	m.reset()
	return nil
}

func (m machine) Due(network string) (bool, error) {
	due := contract.ByName(m.program.Networks())[network].Due
	return due == nil || m.holds(due), nil
}

func (m machine) Close() error { return nil }

func (m machine) Run(id ir.StageID, inputs [][]float64) ([][]float64, error) {
	stage := m.program.Stage(id)
	if id == ir.Publish {
		// It is given the values of Observe, and takes only some.
		all := inputs
		inputs = nil
		for _, port := range stage.Inputs {
			inputs = append(inputs, all[slices.Index(m.program.Observe().Inputs, port)])
		}
	}
	outputs, err := m.run(stage, inputs)
	if failure, failed := errors.AsType[*ir.Failure](err); failed {
		return nil, Refusal(failure.Error() + failure.Culprit(m.joints))
	}
	return outputs, err
}

// CanRehearse reports whether an engine can Rehearse, as the interpreter can without guards.
func CanRehearse(running Engine) bool {
	m, _ := running.(machine)
	return m.rehearse != nil
}

// Rehearse gives what Run would, and leaves the controller's state as it is.
func Rehearse(running Engine, id ir.StageID, inputs [][]float64) ([][]float64, error) {
	m := running.(machine)
	m.run = m.rehearse
	return m.Run(id, inputs)
}

// SkipLook saves the time of a Look whose tensors and frames will not be used, and reports whether the engine could.
func SkipLook(running Engine) bool {
	if outer, isGuarded := running.(*guarded); isGuarded {
		running = outer.inner
	}
	m, _ := running.(machine)
	if m.skipLook != nil {
		m.skipLook()
	}
	return m.skipLook != nil
}

func interpreter(programOf func(*lower.Controller) *ir.Program) starter {
	return func(controller *lower.Controller, caller lower.Caller) (Engine, error) {
		binding, err := controller.Bind(caller)
		if err != nil {
			return nil, err
		}
		program := programOf(controller)
		running := interp.New(program)
		filled := func(source *ir.Stage, inputs [][]float64) *interp.Stage {
			stage := running.Stage(source.ID)
			for i, buffer := range stage.Inputs {
				copy(buffer, inputs[i])
			}
			return stage
		}
		run := func(source *ir.Stage, inputs [][]float64) ([][]float64, error) {
			stage := filled(source, inputs)
			return stage.Outputs, stage.Run()
		}
		joints := contract.Names(controller.Contract.Robot.Joints)
		holds := func(slot *ir.Slot) bool { return running.Slot(slot)[0] != 0 }
		m := machine{program: program, joints: joints, reset: running.Reset, run: run, holds: holds}
		m.rehearse = func(source *ir.Stage, inputs [][]float64) ([][]float64, error) {
			stage := filled(source, inputs)
			return stage.Outputs, stage.Rehearse()
		}
		if controller.Pictures != nil {
			m.skipLook = func() { running.Slot(controller.Pictures.Given)[0] = 1 }
		}
		return m, running.BindTo(binding)
	}
}

var (
	startInterpreter       = interpreter(func(controller *lower.Controller) *ir.Program { return controller.Program })
	startInterpretedGuards = interpreter(whole)
)

// startRuntime runs what package policy does.
func startRuntime(controller *lower.Controller, caller lower.Caller) (Engine, error) {
	var features []lower.Feature
	if controller.LateChunks {
		features = append(features, lower.WithLateChunks)
	}
	controller, findings := lower.Lower(controller.Contract, lower.ForTensors, features...)
	if findings != nil {
		return nil, findings
	}
	binding, err := controller.Bind(caller)
	if err != nil {
		return nil, err
	}
	running := vm.New(whole(controller), binding)
	run := func(stage *ir.Stage, inputs [][]float64) (outputs [][]float64, err error) {
		for i, port := range stage.Inputs {
			running.Buffer(port).Set(inputs[i])
		}
		err = running.Run(stage.ID)
		for i, output := range stage.Outputs {
			outputs = append(outputs, make([]float64, output.Port.Shape.Size()))
			running.Buffer(output.Port).Get(outputs[i])
		}
		return outputs, err
	}
	joints := contract.Names(controller.Contract.Robot.Joints)
	holds := func(slot *ir.Slot) bool { return running.Slot(slot)[0] != 0 }
	return machine{program: whole(controller), joints: joints, reset: running.Reset, run: run, holds: holds}, nil
}
