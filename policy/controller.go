package policy

import (
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/runtime/latch"
	"github.com/lockstep/lockstep/internal/runtime/network"
	"github.com/lockstep/lockstep/internal/runtime/vm"
)

// Controller is a model and all that is around it, bound to one robot. It is not for concurrent use,
// and while a [Loop] has it, only the loop may step, reset or stop it.
//
// Whatever goes wrong latches the stop: from then on every command is the contract's stop, until ClearStop.
// A step does not allocate, unless the model runs in ONNX Runtime.
type Controller struct {
	lowered *lower.Controller
	setup   Setup
	machine *vm.Machine
	// guards is nil if the setup asked for none.
	guards *latch.Controller
	// reason is why the robot is stopped, and stops counts the times that it was set.
	reason error
	stops  int
	// ticked tells whether this episode has had a tick, and acted whether one gave a command.
	ticked, acted bool
	// hasDriven tells that a policy has had the robot since the last stop.
	hasDriven bool
	// ticksDone and warmUps count this episode's ticks, and the readings before them.
	ticksDone int64
	warmUps   int

	// state and command share the machine's memory. The caller gets copies of them, so that it cannot replace a slice.
	state          *State
	command        Command
	callersState   State
	callersCommand Command
	// stateAge and missedDeadlines are the machine's inputs of those names.
	stateAge, missedDeadlines []float32

	// random draws the signals that the robot does not supply.
	random *rand.Rand

	// networks are in the order that they run. round is the one of rounds that this tick has come to.
	networks []*scheduled
	rounds   []round
	round    int
	// runsNetwork tells that the round has networks to run, which inference then lists.
	runsNetwork bool
	inference   inference

	// shots and eyes are nil unless the model takes images.
	shots *shots
	eyes  *eyes
	// looked tells that an inference of this tick has had the images.
	looked bool
	// late is nil unless the setup has a slow network.
	late *lateChunks

	// running keeps the network from being closed while a loop's last inference goes on.
	running sync.Mutex
	network *network.Network

	// player is nil unless the setup has a clip.
	player *player
	// primed holds the outputs that gave the first frame of a reference in the model.
	primed   map[string][]float32
	recorder *Recorder
}

func newController(lowered *lower.Controller, binding ir.Binding, setup Setup, n *network.Network) *Controller {
	setup.Joints = slices.Clone(setup.Joints)
	setup.Signals = slices.Clone(setup.Signals)
	c := &Controller{lowered: lowered, setup: setup, network: n}
	if setup.WithoutGuards {
		c.machine = vm.New(withoutLook(lowered.Program), binding)
		c.stateAge, c.missedDeadlines = make([]float32, 1), make([]float32, 1)
		c.connectRobot(lowered.Program, lowered.Program.Act())
	} else {
		program := lowered.Guarded
		c.machine = vm.New(withoutLook(program), binding)
		c.guards = latch.New(program, c.machine)
		timing := program.Stage(ir.CheckTiming).Inputs
		c.stateAge, c.missedDeadlines = c.machine.Port(timing[0]), c.machine.Port(timing[1])
		c.connectRobot(program, program.Stage(ir.LimitCommand))
	}
	c.connectNetworks()
	c.connectCameras(binding)
	c.connectLateChunks()
	return c
}

// connectRobot makes the state of the program's signals, and the command of its last stage's outputs.
func (c *Controller) connectRobot(program *ir.Program, last *ir.Stage) {
	c.connectSignals(program)
	channels := map[string][]float32{}
	for _, output := range last.Outputs {
		channels[output.Port.Name] = c.machine.Port(output.Port)
	}
	c.command = newCommand(channels)
}

// Name is that of the contract.
func (c *Controller) Name() string { return c.lowered.Contract.Name }

// Fingerprint identifies all that the weights were trained with.
func (c *Controller) Fingerprint() string { return contract.Fingerprint(c.lowered.Contract) }

// Period is the length of a tick, to the nanosecond.
func (c *Controller) Period() time.Duration { return newGrid(0, c.lowered.Contract.ControlHz).time(1) }

// ReferenceSteps says how many ticks ahead each row of a reference lies.
func (c *Controller) ReferenceSteps() []int64 { return slices.Clone(c.lowered.Steps) }

// DefaultPose gives the pose to bring the robot into before it is run, as its joint positions would read.
// It is nil if the contract states no default pose.
func (c *Controller) DefaultPose() []float32 {
	joints := contract.ByName(c.lowered.Contract.Robot.Joints)
	pose := make([]float32, len(c.setup.Joints))
	for place, name := range c.setup.Joints {
		known := contract.DefaultPosition(joints[name])
		if known == nil {
			return nil
		}
		position := *known
		if !c.setup.Simulated {
			position = contract.Reading(c.lowered.Contract.Deployment.Motors[place], position)
		}
		pose[place] = float32(position)
	}
	return pose
}

// Executor says what runs the network: "ONNX Runtime", or "built-in" and its kernels.
// If the networks of a model differ in that, it names each.
func (c *Controller) Executor() string { return c.network.Executor }

// Close frees what ONNX Runtime holds, once no loop has the controller.
// It waits for an inference that is still running.
func (c *Controller) Close() {
	c.running.Lock()
	defer c.running.Unlock()
	c.network.Close()
}
