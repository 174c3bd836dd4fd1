// Package vectors makes a short trace on which a port with any known fault departs from its contract.
package vectors

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/interp"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/model/stamp"
	"github.com/lockstep/lockstep/internal/runtime/network"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Options says which trace to make.
type Options struct {
	Seed uint64
	// MotorSpace makes it of the hardware's own values, with the deployment layer applied.
	MotorSpace bool
	// Network, if there is one, gives the outputs.
	Network *network.Network
}

// values holds a tick's signals, or the network's outputs, by name.
type values map[string][]float64

// stimulus is all that is given to a controller on one tick.
type stimulus struct{ signals, outputs values }

// result is what a controller gives on one tick. An input that is nil is not recorded.
type result struct{ inputs, command [][]float64 }

type generator struct {
	*lower.Controller
	network *network.Network
	random  *rand.Rand
	caller  lower.Caller
	binding ir.Binding
	// machine plays the episodes, and probed the ticks that are only tried.
	machine, probed *interp.Machine
	// ports has one for each of the contract's signals, read or not: a faulty port may read it.
	ports []*ir.Port
	ticks []trace.Object
	// primed holds the outputs of the priming run, if there is one.
	primed values
	// imageMembers is what the trace holds of the last tick's images.
	imageMembers trace.Object
}

// Make returns the trace. The same contract and options always give the same one.
func Make(controller *lower.Controller, options Options) ([]byte, error) {
	g, err := newGenerator(controller, options)
	if err != nil {
		return nil, err
	}
	remembered, _ := memory(g.Program)
	for _, episode := range g.episodes(remembered) {
		if err := g.play(episode); err != nil {
			return nil, err
		}
	}
	if remembered > shortMemory {
		if err := g.playLong(remembered + extraTicks); err != nil {
			return nil, err
		}
	}
	c := controller.Contract
	source := fmt.Sprintf("%s of %s, fingerprint %s, seed %d",
		trace.VectorsSource, c.Name, contract.Fingerprint(c), options.Seed)
	return trace.Encode(trace.Header{
		Dt:         contract.Float(contract.Dt(c)),
		Joints:     g.caller.Joints,
		Quat:       g.caller.QuaternionOrder(),
		MotorSpace: options.MotorSpace,
		Source:     source,
	}, g.ticks)
}

func newGenerator(controller *lower.Controller, options Options) (*generator, error) {
	c := controller.Contract
	g := &generator{
		Controller: controller,
		network:    options.Network,
		random:     rand.New(rand.NewPCG(options.Seed, 0)),
		caller:     lower.Hardware(c),
	}
	g.caller.OnRobot = options.MotorSpace
	if g.caller.Joints == nil {
		if options.MotorSpace {
			return nil, errors.New("the contract does not state the robot's motors: give robot.motors or --deployment")
		}
		g.caller.Joints = contract.Names(c.Robot.Joints)
	}
	var err error
	if g.binding, err = controller.Bind(g.caller); err != nil {
		return nil, err
	}
	for _, signal := range c.Signals {
		g.ports = append(g.ports, controller.SignalPort(signal))
	}
	if c.Reference != nil && g.network == nil {
		g.primed = g.moving().outputs
	} else if c.Reference != nil {
		if g.primed, err = stamp.PrimingRun(controller, g.network); err != nil {
			return nil, err
		}
	}
	g.machine, g.probed = g.newMachine(), g.newMachine()
	return g, nil
}

func (g *generator) newMachine() *interp.Machine {
	machine := interp.New(g.Program)
	_ = machine.BindTo(g.binding) // that stage has no checks
	if prime := machine.Stage(ir.Prime); prime != nil {
		for i, port := range g.Program.Act().Inputs {
			copy(prime.Inputs[i], g.primed[port.Name])
		}
		_ = prime.Run() // if it fails, so does each tick
	}
	return machine
}

// run plays one tick.
func (g *generator) run(machine *interp.Machine, now stimulus) error {
	for i, port := range g.Program.Observe().Inputs {
		copy(machine.Observe.Inputs[i], now.signals[port.Name])
	}
	if err := machine.Observe.Run(); err != nil {
		return err
	}
	images, members, err := g.look(machine)
	g.imageMembers = members
	if err != nil {
		return err
	}
	if err := g.infer(slices.Concat(machine.Observe.Outputs, images), now.outputs); err != nil {
		return err
	}
	for i, port := range g.Program.Act().Inputs {
		copy(machine.Act.Inputs[i], now.outputs[port.Name])
	}
	return machine.Act.Run()
}

// infer replaces the outputs with the network's, if there is one.
func (g *generator) infer(inputs [][]float64, outputs values) error {
	if g.network == nil {
		return nil
	}
	for i, input := range g.network.Inputs {
		input.Set(inputs[i])
	}
	err := g.network.Run("")
	for _, port := range g.Program.Act().Inputs {
		copy(outputs[port.Name], g.network.Output(port.Name).Values())
	}
	return err
}

// eventually tries a tick until the controller takes it. A formula may be undefined for a tick's values, as 1/x is
// for a standing robot. That tick gets other values, and is left out if none will do.
func eventually(try func() error) bool {
	const attempts = 20
	for range attempts {
		if try() == nil {
			return true
		}
	}
	return false
}

// play records an episode.
func (g *generator) play(episode []draw) error {
	g.machine.Reset()
	played := 0
	var err error
	for at, next := range episode {
		var now stimulus
		if !eventually(func() error {
			now = next()
			err = g.run(g.machine, now)
			return err
		}) {
			continue
		}
		inputs := slices.Clone(g.machine.Observe.Outputs)
		for i, input := range g.Inputs {
			if played >= 2 && at < len(episode)-1 && showsItsPast(input) {
				inputs[i] = nil
			}
		}
		g.record(now, result{inputs, g.machine.Act.Outputs}, played == 0)
		played++
	}
	if played == 0 {
		return fmt.Errorf("the controller refuses every tick that was tried: %w", err)
	}
	return nil
}

func narrow(data []float64) []float32 {
	return lists.Map(data, func(v float64) float32 { return float32(v) })
}

func (g *generator) record(now stimulus, result result, reset bool) {
	dt := contract.Dt(g.Contract)
	seconds := float64(int64(len(g.ticks))*dt.Num().Int64()) / float64(dt.Denom().Int64())
	tick := trace.Object{{Key: "t", Value: seconds}, {Key: "reset", Value: reset}}
	if g.caller.OnRobot && g.Contract.Deployment.PublishEma != 0 {
		tick = append(tick, trace.Member{Key: trace.PublishesKey, Value: 0})
	}
	reference := trace.Object{{Key: "steps", Value: g.Steps}}
	for _, port := range g.ports {
		var value any = narrow(now.signals[port.Name])
		if len(port.Shape) > 1 {
			value = slices.Collect(slices.Chunk(narrow(now.signals[port.Name]), port.Shape[1]))
		}
		if key, nested := strings.CutPrefix(port.Name, "ref."); nested {
			reference = append(reference, trace.Member{Key: key, Value: value})
		} else {
			tick = append(tick, trace.Member{Key: key, Value: value})
		}
	}
	if len(g.Steps) > 0 || len(reference) > 1 {
		tick = append(tick, trace.Member{Key: "ref", Value: reference})
	}
	tick = append(tick, g.imageMembers...)
	var inputs, outputs, primed trace.Object
	for i, input := range result.inputs {
		if input != nil {
			inputs = append(inputs, trace.Member{Key: g.Inputs[i].Name, Value: narrow(input)})
		}
	}
	for _, port := range g.Program.Act().Inputs {
		outputs = append(outputs, trace.Member{Key: port.Name, Value: narrow(now.outputs[port.Name])})
		primed = append(primed, trace.Member{Key: port.Name, Value: narrow(g.primed[port.Name])})
	}
	if g.primed != nil && g.ticks == nil {
		tick = append(tick, trace.Member{Key: trace.PrimedKey, Value: primed})
	}
	if inputs != nil {
		tick = append(tick, trace.Member{Key: "inputs", Value: inputs})
	}
	if now.outputs != nil {
		tick = append(tick, trace.Member{Key: "outputs", Value: outputs})
	}
	for i, output := range g.Program.Act().Outputs {
		tick = append(tick, trace.Member{Key: trace.ChannelKey(output.Port.Name), Value: narrow(result.command[i])})
	}
	g.ticks = append(g.ticks, tick)
}

func (g *generator) signal(port *ir.Port) *pb.Signal {
	return contract.ByName(g.Contract.Signals)[port.Name]
}
