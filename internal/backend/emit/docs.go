package emit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
)

// docs explains each port, in lines.
type docs map[*ir.Port][]string

// set ends the first line with a full stop, which users' descriptions may lack.
func (d docs) set(port *ir.Port, sentence string, more ...string) {
	sentence = strings.TrimSuffix(strings.TrimSpace(sentence), ".") + "."
	d[port] = append([]string{sentence}, more...)
}

func portDocs(controller *lower.Controller) docs {
	d := docs{}
	d.addSignals(controller)
	d.addTensors(controller)
	for _, output := range controller.Program.Act().Outputs {
		doc := output.Port.Doc
		if slices.Contains(contract.Channels, output.Port.Name) {
			doc += ", in the caller's joint order"
		}
		d.set(output.Port, doc)
	}
	if look := controller.Program.Stage(ir.Look); look != nil {
		for _, port := range look.Inputs {
			d.set(port, port.Doc)
		}
		for _, output := range look.Outputs {
			d.set(output.Port, output.Port.Doc)
		}
	}
	if controller.Guarded != nil {
		for _, port := range controller.Guarded.Stage(ir.CheckTiming).Inputs {
			d.set(port, port.Doc)
		}
	}
	return d
}

func (d docs) addSignals(controller *lower.Controller) {
	signals := contract.ByName(controller.Contract.Signals)
	for _, id := range controller.Program.Present([]ir.StageID{ir.Observe, ir.Publish, ir.WarmUp, ir.Score}) {
		for _, port := range controller.Program.Stage(id).Inputs {
			d.set(port, controller.DescribeSignal(signals[port.Name]))
		}
	}
	if controller.Guarded == nil {
		return
	}
	for _, port := range controller.Guarded.GuardSignals() {
		described := strings.TrimSuffix(controller.DescribeSignal(signals[port.Name]), ".")
		d.set(port, described+". Only the guards read it, to limit the torque")
	}
}

// addTensors explains the network's inputs, each with its layout, and its outputs.
func (d docs) addTensors(controller *lower.Controller) {
	inputs := contract.ByName(controller.Contract.Inputs)
	for _, layout := range controller.Inputs {
		lines := []string{""}
		for _, span := range layout.Spans() {
			bounds := fmt.Sprintf("[%d:%d]", span.Start, span.End)
			lines = append(lines, fmt.Sprintf("\t%-10s %s", bounds, span.Text))
		}
		sentence := fmt.Sprintf("the input %q, of shape %v. ", layout.Name, layout.Shape)
		d.set(layout.Port, sentence+inputs[layout.Name].GetDescription(), lines...)
	}
	outputs := contract.ByName(controller.Contract.Outputs)
	for _, port := range controller.Program.FromNetworks() {
		d.set(port, fmt.Sprintf("the output %q, of shape %v. %s", port.Name, outputs[port.Name].Shape, port.Doc))
	}
}
