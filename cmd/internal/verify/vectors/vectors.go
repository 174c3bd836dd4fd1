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
	"github.com/lockstep/lockstep/internal/runtime/vm"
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

// moment is all that is given to a controller on one tick.
type moment struct{ signals, outputs values }

// result is what a controller gives on one tick. An input that is nil is not recorded.
type result struct{ inputs, command [][]float64 }

type maker struct {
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
	// seen is what the trace holds of the last tick's pictures.
	seen trace.Object
}

// Make returns the trace. The same contract and options always give the same one.
func Make(controller *lower.Controller, options Options) ([]byte, error) {
	c := controller.Contract
	m := &maker{Controller: controller, network: options.Network, random: rand.New(rand.NewPCG(options.Seed, 0)), caller: lower.Hardware(c)}
	if m.caller.OnRobot = options.MotorSpace; m.caller.Joints == nil && options.MotorSpace {
		return nil, errors.New("the contract does not state the robot's motors: give robot.motors or --deployment")
	} else if m.caller.Joints == nil {
		m.caller.Joints = contract.Names(c.Robot.Joints)
	}
	var err error
	if m.binding, err = controller.Bind(m.caller); err != nil {
		return nil, err
	}
	for _, signal := range c.Signals {
		m.ports = append(m.ports, controller.SignalPort(signal))
	}
	if c.Reference != nil && m.network == nil {
		m.primed = m.moving().outputs
	} else if c.Reference != nil {
		if m.primed, err = stamp.PrimingRun(controller, m.network); err != nil {
			return nil, err
		}
	}
	m.machine, m.probed = m.newMachine(), m.newMachine()
	remembered, _ := memory(m.Program)
	for _, episode := range m.episodes(remembered) {
		if err := m.play(episode); err != nil {
			return nil, err
		}
	}
	if remembered > shortMemory {
		if err := m.playLong(remembered + settling); err != nil {
			return nil, err
		}
	}
	return trace.Encode(trace.Header{
		Dt: contract.Float(contract.Dt(c)), Joints: m.caller.Joints, Quat: m.caller.QuaternionOrder(),
		MotorSpace: options.MotorSpace, Source: fmt.Sprintf(trace.VectorsSource+" of %s, fingerprint %s, seed %d", c.Name, contract.Fingerprint(c), options.Seed),
	}, m.ticks)
}

func (m *maker) newMachine() *interp.Machine {
	machine := interp.New(m.Program)
	_ = machine.BindTo(m.binding) // that stage has no checks
	if prime := machine.Stage(ir.Prime); prime != nil {
		for i, port := range m.Program.Act.Inputs {
			copy(prime.Inputs[i], m.primed[port.Name])
		}
		_ = prime.Run() // if it fails, so does each tick
	}
	return machine
}

// run plays one tick.
func (m *maker) run(machine *interp.Machine, now moment) error {
	for i, port := range m.Program.Observe.Inputs {
		copy(machine.Observe.Inputs[i], now.signals[port.Name])
	}
	if err := machine.Observe.Run(); err != nil {
		return err
	}
	images, seen, err := m.look(machine)
	if m.seen = seen; err != nil {
		return err
	}
	if err := m.infer(slices.Concat(machine.Observe.Outputs, images), now.outputs); err != nil {
		return err
	}
	for i, port := range m.Program.Act.Inputs {
		copy(machine.Act.Inputs[i], now.outputs[port.Name])
	}
	return machine.Act.Run()
}

// infer replaces the outputs with the network's, if there is one.
func (m *maker) infer(inputs [][]float64, outputs values) error {
	if m.network == nil {
		return nil
	}
	for i, input := range m.network.Inputs {
		vm.Buffer{Floats: input.Data}.Set(inputs[i])
	}
	err := m.network.Run()
	for _, port := range m.Program.Act.Inputs {
		vm.Buffer{Floats: network.Data(m.network.Outputs, port.Name)}.Get(outputs[port.Name])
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
func (m *maker) play(episode []func() moment) error {
	m.machine.Reset()
	played := 0
	var err error
	for at, draw := range episode {
		var now moment
		if !eventually(func() error {
			now = draw()
			err = m.run(m.machine, now)
			return err
		}) {
			continue
		}
		inputs := slices.Clone(m.machine.Observe.Outputs)
		for i, input := range m.Inputs {
			if played >= 2 && at < len(episode)-1 && showsItsPast(input) {
				inputs[i] = nil
			}
		}
		m.record(now, result{inputs, m.machine.Act.Outputs}, played == 0)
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

func (m *maker) record(now moment, result result, reset bool) {
	dt := contract.Dt(m.Contract)
	tick := trace.Object{{Key: "t", Value: float64(int64(len(m.ticks))*dt.Num().Int64()) / float64(dt.Denom().Int64())}, {Key: "reset", Value: reset}}
	if m.caller.OnRobot && m.Contract.Deployment.PublishEma != 0 {
		tick = append(tick, trace.Member{Key: trace.PublishesKey, Value: 0})
	}
	reference := trace.Object{{Key: "steps", Value: m.Steps}}
	for _, port := range m.ports {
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
	if len(m.Steps) > 0 || len(reference) > 1 {
		tick = append(tick, trace.Member{Key: "ref", Value: reference})
	}
	tick = append(tick, m.seen...)
	var inputs, outputs, primed trace.Object
	for i, input := range result.inputs {
		if input != nil {
			inputs = append(inputs, trace.Member{Key: m.Inputs[i].Name, Value: narrow(input)})
		}
	}
	for _, port := range m.Program.Act.Inputs {
		outputs = append(outputs, trace.Member{Key: port.Name, Value: narrow(now.outputs[port.Name])})
		primed = append(primed, trace.Member{Key: port.Name, Value: narrow(m.primed[port.Name])})
	}
	if m.primed != nil && m.ticks == nil {
		tick = append(tick, trace.Member{Key: trace.PrimedKey, Value: primed})
	}
	if inputs != nil {
		tick = append(tick, trace.Member{Key: "inputs", Value: inputs})
	}
	if now.outputs != nil {
		tick = append(tick, trace.Member{Key: "outputs", Value: outputs})
	}
	for i, output := range m.Program.Act.Outputs {
		tick = append(tick, trace.Member{Key: trace.ChannelKey(output.Port.Name), Value: narrow(result.command[i])})
	}
	m.ticks = append(m.ticks, tick)
}

func (m *maker) signal(port *ir.Port) *pb.Signal {
	return contract.ByName(m.Contract.Signals)[port.Name]
}
