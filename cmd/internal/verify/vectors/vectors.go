// Package vectors makes a short trace on which a port with any known fault departs from its contract.
package vectors

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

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
	// eyes runs Look for every machine, as its buffers are large.
	eyes *interp.Machine
}

// Make returns the trace. The same contract and options always give the same one.
func Make(controller *lower.Controller, options Options) ([]byte, error) {
	g, err := newGenerator(controller, options)
	if err != nil {
		return nil, err
	}
	remembered, _ := memory(controller)
	episodes := g.episodes(remembered)
	isLong := remembered > shortMemory
	// Such a memory must be filled on the machine of the other episodes, and before them.
	if isLong && outlivesResets(controller) {
		filling := slices.Repeat([]draw{g.moving}, min(remembered+extraTicks, mostWholeTicks))
		episodes = slices.Insert(episodes, 0, filling)
		isLong = false
	}
	for _, episode := range episodes {
		if err := g.play(episode); err != nil {
			return nil, err
		}
	}
	if isLong {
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
	if g.primed != nil {
		// If it fails, so does each tick.
		_ = interpreted{machine, g.Program, g.Pictures}.step(ir.Prime, g.primed, values{})
	}
	return machine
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
	earlier, err := g.restart(g.machine)
	if err != nil {
		return fmt.Errorf("the controller refuses every tick before a reset that was tried: %w", err)
	}
	played := 0
	for at, next := range episode {
		var now stimulus
		var r result
		if !eventually(func() error {
			now = next()
			r, err = g.interpret(g.machine, now)
			return err
		}) {
			continue
		}
		for _, input := range g.Inputs {
			if played >= 2 && at < len(episode)-1 && showsItsPast(input) {
				delete(r.inputs, input.Name)
			}
		}
		// A port that takes a chunk when none is due shows only if it is given one.
		if len(g.Contract.Networks) == 0 {
			r.ran = []string{""}
		}
		g.record(now, r, played == 0, earlier)
		played++
	}
	if played == 0 {
		return fmt.Errorf("the controller refuses every tick that was tried: %w", err)
	}
	return nil
}

func (g *generator) signal(port *ir.Port) *pb.Signal {
	return contract.ByName(g.Contract.Signals)[port.Name]
}
