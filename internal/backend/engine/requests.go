package engine

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/cpp"
	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/backend/python"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
)

// request tells a driver how to serve one step.
type request struct {
	Code ir.StageID
	// Name is the method's in snake case, and GoName in Go.
	Name, GoName string
	// Arguments names the driver's variable for each structure that the method takes.
	Arguments       []string
	Inputs, Outputs []field
	// Fails is false for a guarded controller's step that only latches its stop.
	Fails bool
}

// field is a port, and where each language keeps it.
type field struct {
	*ir.Port
	// Variable holds the structure in which it is field number Index.
	Variable            string
	Index               int
	CppName, PythonName string
}

func variable(structure emit.Structure) string { return strings.ToLower(structure.Type()) }

// requests describes the steps of a controller, with its guards or without.
func requests(controller *lower.Controller, guarded bool) (all []request) {
	program := whole(controller)
	for _, stage := range program.Stages()[1:] {
		if !emit.IsPrivate(stage.ID) && stage.ID != ir.Priming && stage.ID != ir.Publish {
			all = append(all, newRequest(controller, emit.StepOf(program, stage.ID), guarded))
		}
	}
	if guarded || program.Publish != nil {
		publish := emit.Step{ID: ir.Publish, Name: "publish", From: emit.State, To: emit.Command}
		all = append(all, newRequest(controller, publish, guarded))
	}
	if guarded {
		all = append(all, newRequest(controller, emit.Step{ID: ir.Stop, Name: "stop", To: emit.Command}, guarded),
			newRequest(controller, emit.Step{ID: Stand, Name: "stand"}, guarded),
			newRequest(controller, emit.Step{ID: StartPolicy, Name: "start", From: emit.State}, guarded))
	}
	return all
}

func newRequest(controller *lower.Controller, step emit.Step, guarded bool) request {
	r := request{Code: step.ID, Name: step.Name, GoName: words.Camel(step.Name), Arguments: []string{}}
	r.Fails = !guarded || givesCommand(step.ID) || step.ID == ir.Prime || step.ID == StartPolicy
	structures := step.Structures()
	if guarded && (step.ID == ir.Observe || step.ID == ir.Publish) {
		structures = slices.Insert(structures, 1, emit.Timing)
	}
	fields := map[emit.Structure]map[string]field{}
	for _, structure := range structures {
		r.Arguments = append(r.Arguments, variable(structure))
		fields[structure] = contract.ByName(fieldsOf(whole(controller), structure))
	}
	for _, port := range Inputs(controller, step.ID, guarded) {
		found, ok := fields[step.From][port.Name]
		if !ok {
			found = fields[emit.Timing][port.Name]
		}
		r.Inputs = append(r.Inputs, found)
	}
	for _, output := range Outputs(controller, step.ID) {
		r.Outputs = append(r.Outputs, fields[step.To][output.Port.Name])
	}
	return r
}

func fieldsOf(program *ir.Program, structure emit.Structure) (fields []field) {
	for i, port := range emit.Fields(program, structure) {
		fields = append(fields, field{
			Port:       port,
			Variable:   variable(structure),
			Index:      i,
			CppName:    cpp.Identifier(port.Name),
			PythonName: python.Identifier(port.Name),
		})
	}
	return fields
}

// driverData is what the template of a driver is given.
func driverData(controller *lower.Controller, guarded bool) map[string]any {
	served := requests(controller, guarded)
	variables := map[string]string{}
	for _, r := range served {
		for _, name := range r.Arguments {
			variables[name] = emit.Capitalised(name)
		}
	}
	return map[string]any{
		"Requests":  served,
		"Variables": variables,
		"Reset":     resetRequest,
		"Due":       dueRequest,
		"ForRobot":  len(controller.Contract.Deployment.Motors) > 0,
		"Guarded":   guarded,
		"ByCaller":  byCaller,
		"Several":   len(controller.Contract.Networks) > 0,
		"Draws":     emit.RandomSignals(controller.Program) != nil,
	}
}
