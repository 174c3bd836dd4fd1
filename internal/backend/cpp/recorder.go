package cpp

import (
	"encoding/json"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/backend/loops"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// RecorderSuffix follows the namespace in the name of the recorder's header.
const RecorderSuffix = "_recorder.hpp"

// key spells the literal that starts a member of a JSON object.
func key(name string) string {
	text, _ := json.Marshal(name) // any text encodes
	return quote(string(text) + ":")
}

// traceSections returns the generated parts of the recorder.
func (g *generator) traceSections(c *pb.Contract) map[string]string {
	hardware := lower.Hardware(c)
	header, _ := trace.Encode(trace.Header{ // which has only text and a finite number
		Dt:          contract.Float(contract.Dt(c)),
		Joints:      hardware.Joints,
		Quat:        hardware.QuaternionOrder(),
		MotorSpace:  true,
		Guards:      true,
		TorqueLimit: new(!c.Deployment.Guards.DriversLimitTorque),
		Source:      "generated C++, with " + c.Name + ", fingerprint " + contract.Fingerprint(c),
	}, nil)
	members := func(structure emit.Structure, ports []*loops.Array, keyOf func(string) string) string {
		return g.section(2, func() {
			for _, port := range ports {
				g.text.Line("line.list(%s, %s.%s);", key(keyOf(port.Name)), parameter(structure), Identifier(port.Name))
			}
		})
	}
	own := func(name string) string { return name }
	channel := func(name string) string { return trace.ChannelKey(c, name) }
	return map[string]string{
		"Header":  quote(string(header)),
		"State":   g.section(2, g.recordState),
		"Inputs":  members(emit.Inputs, g.code.ToNetworks, own),
		"Outputs": members(emit.Outputs, g.code.FromNetworks, own),
		"Command": members(emit.Command, g.code.Stages[ir.Act].Outputs, channel),
	}
}

// recordState puts the reference's signals in an object of their own, with a row for each step.
func (g *generator) recordState() {
	var reference []*loops.Array
	for _, port := range g.code.Signals {
		if strings.HasPrefix(port.Name, contract.RefPrefix) {
			reference = append(reference, port)
		} else {
			g.text.Line("line.list(%s, state.%s);", key(port.Name), Identifier(port.Name))
		}
	}
	if reference == nil && len(g.Steps) == 0 {
		return
	}
	steps, _ := json.Marshal(append([]int64{}, g.Steps...)) // integers encode
	g.text.Line("line.open(%s);", quote(`"ref":{"steps":`+string(steps)))
	for _, port := range reference {
		name := strings.TrimPrefix(port.Name, contract.RefPrefix)
		g.text.Line("line.list(%s, state.%s);", key(name), Identifier(port.Name))
	}
	g.text.Line("line.text += '}';")
}
