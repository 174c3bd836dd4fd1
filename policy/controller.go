package policy

import (
	"cmp"
	"errors"
	"fmt"
	"math"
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
	// stops counts the times that reason was set.
	reason error
	stops  int
	// ticked tells whether this episode has had a tick, and acted whether one gave a command.
	ticked, acted bool

	state                *State
	given                State
	command              Command
	sent                 Command
	stateAge, missed     []float32
	toNetwork, toMachine []transfer
	imagesToNetwork      []transfer

	// asks tells that this tick runs the network, and missing is a camera that then gave nothing.
	asks    bool
	missing *picture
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

type transfer struct{ to, from []float32 }

func transferAll(transfers []transfer) {
	for _, t := range transfers {
		copy(t.to, t.from)
	}
}

func newController(lowered *lower.Controller, binding ir.Binding, setup Setup, n *network.Network) *Controller {
	setup.Joints, setup.Signals = slices.Clone(setup.Joints), slices.Clone(setup.Signals)
	c := &Controller{lowered: lowered, setup: setup, network: n, stateAge: make([]float32, 1), missed: make([]float32, 1)}
	program, last := lowered.Program, lowered.Program.Act
	if !setup.WithoutGuards {
		program, last = lowered.Guarded, lowered.Guarded.Stage(ir.LimitCommand)
	}
	if c.machine = vm.New(program, binding); !setup.WithoutGuards {
		timing := program.Stage(ir.CheckTiming).Inputs
		c.guards, c.stateAge, c.missed = latch.New(program, c.machine), c.machine.Port(timing[0]), c.machine.Port(timing[1])
	}
	signals, channels := map[string][]float32{}, map[string][]float32{}
	for _, port := range program.Signals() {
		signals[port.Name] = c.machine.Port(port)
	}
	for _, output := range program.Observe.Outputs {
		c.toNetwork = append(c.toNetwork, transfer{network.Data(n.Inputs, output.Port.Name), c.machine.Port(output.Port)})
	}
	for _, port := range program.Act.Inputs {
		if port.Name != lower.ChunkAge && port.Name != lower.ChunkAsked {
			c.toMachine = append(c.toMachine, transfer{c.machine.Port(port), network.Data(n.Outputs, port.Name)})
		}
	}
	for _, output := range last.Outputs {
		channels[output.Port.Name] = c.machine.Port(output.Port)
	}
	c.state, c.command = newState(signals, len(setup.Joints)), newCommand(channels)
	c.connectCameras()
	c.connectLateChunks()
	return c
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
func (c *Controller) DefaultPose() []float32 {
	joints, pose := contract.ByName(c.lowered.Contract.Robot.Joints), make([]float32, len(c.setup.Joints))
	for place, name := range c.setup.Joints {
		if pose[place] = float32(joints[name].Q0); !c.setup.Simulated {
			motor := c.lowered.Contract.Deployment.Motors[place]
			pose[place] = float32(motor.Sign*joints[name].Q0 + motor.Zero)
		}
	}
	return pose
}

// Executor says what runs the network: "ONNX Runtime", or "built-in" and its kernels.
func (c *Controller) Executor() string { return c.network.Executor }

// State returns the state to fill in before each Tick and each Publish.
func (c *Controller) State() *State {
	// The caller gets a copy, so that a slice which it replaces is not lost.
	c.given = *c.state
	c.given.wantsImages = c.reason == nil && c.NeedsNetwork()
	return &c.given
}

// Tick observes the state, runs the network, and gives the command. With guards, its only error is
// [ErrNoCommand]. Without, an error says which value was refused, and the controller is as it was.
func (c *Controller) Tick(timing Timing) (*Command, error) {
	if err := c.observe(timing); err != nil {
		return nil, err
	}
	var failure error
	if c.asks {
		failure = c.infer()
	}
	command, err := c.act(c.asks, failure)
	c.recorder.acted(command)
	c.recorder.commit(c, nil)
	return command, err
}

// Publish gives the command to send between ticks: the last one, or what the contract makes of the fresh state.
func (c *Controller) Publish(timing Timing) (*Command, error) {
	if c.setTiming(timing); c.player != nil && !c.player.given {
		c.player.follow()
	}
	var err error
	switch {
	case c.guards != nil:
		err = c.guards.Publish()
	case !c.acted:
		err = ErrNoCommand
	case c.lowered.Program.Publish != nil:
		err = c.machine.Run(ir.Publish)
	}
	command, err := c.result(err)
	c.recorder.published(c, timing)
	c.state.blank()
	return command, err
}

// Stop latches the stop, and gives its command. Without guards there is none. The reason replaces
// a guard's, so that a program which clears the one does not clear the other unseen.
func (c *Controller) Stop(reason error) (*Command, error) {
	if c.guards == nil {
		return nil, ErrNoCommand
	}
	if reason = cmp.Or(reason, errByCaller); !c.guards.StoppedByCaller() {
		if c.reason != nil {
			reason = fmt.Errorf("%w (it was stopped already: %s)", reason, c.reason.Error())
		}
		c.reason, c.stops = reason, c.stops+1
	}
	return c.result(c.guards.Stop(reason))
}

// trip is Stop for a failure, which a robot that is stopped already ignores.
func (c *Controller) trip(failure error) (*Command, error) { return c.result(c.guards.Trip(failure)) }

// forgetPose tells the stop of a gap in which the robot was sent nothing, and may have moved.
func (c *Controller) forgetPose() {
	c.missed[0] = float32(math.Inf(1))
	_ = c.machine.Run(ir.NoteTiming) // it has no checks
	c.recorder.paused(c)
}

// inherit takes over what another controller's stop knows of the same robot, so that this one's has a command from the start.
func (c *Controller) inherit(other *Controller) {
	for _, memory := range [][2][]*ir.Slot{{c.lowered.PoseMemory, other.lowered.PoseMemory}, {c.lowered.CommandMemory, other.lowered.CommandMemory}} {
		fits := slices.EqualFunc(memory[0], memory[1], func(a, b *ir.Slot) bool { return a.Name == b.Name && slices.Equal(a.Shape, b.Shape) })
		for i, slot := range memory[0] {
			if fits {
				copy(c.machine.Slot(slot), other.machine.Slot(memory[1][i]))
			} else {
				clear(c.machine.Slot(slot))
			}
		}
	}
}

var errByCaller = errors.New("the caller stopped the robot")

// Stopped returns why the robot is stopped, or nil.
func (c *Controller) Stopped() error { return c.reason }

// Reset starts an episode: history, clocks, filters, recurrent state and the blend begin anew. It does nothing to a stopped robot.
func (c *Controller) Reset() {
	if c.reason == nil {
		c.start()
	}
}

// ClearStop lets a stopped robot move again, in a new episode.
func (c *Controller) ClearStop() {
	if c.reason != nil {
		c.start()
	}
}

func (c *Controller) start() {
	c.reason = nil
	c.ticked, c.acted = false, false
	if c.player != nil {
		c.player.given = false
	}
	if c.late != nil {
		c.late.pending, c.late.answered = false, false
	}
	if c.machine.Reset(); c.guards != nil {
		c.guards.Clear()
	}
}

// Close frees what ONNX Runtime holds, once no loop has the controller. It waits for an inference that is still running.
func (c *Controller) Close() {
	c.running.Lock()
	defer c.running.Unlock()
	c.network.Close()
}

func (c *Controller) setTiming(timing Timing) {
	c.stateAge[0], c.missed[0] = float32(timing.StateAge.Seconds()), float32(timing.MissedDeadlines)
}

// observe begins a tick. If asks is then true, the network has its inputs.
func (c *Controller) observe(timing Timing) (err error) {
	c.setTiming(timing)
	c.player.follow()
	c.recorder.begin(c)
	defer c.state.blank()
	missing := c.state.takePictures()
	if c.guards != nil {
		c.guards.Observe()
		c.noteStop()
	} else if err = c.machine.Run(ir.Observe); err != nil {
		return c.explain(err)
	}
	if c.asks = c.reason == nil && c.NeedsNetwork(); c.asks {
		transferAll(c.toNetwork)
		c.missing = missing
	}
	if c.reason == nil {
		c.late.begin(c.asks)
		c.recorder.observed()
	}
	return nil
}

// infer touches only the pictures and the network, so it may run beside the other steps.
func (c *Controller) infer() (err error) {
	defer catch(&err)
	c.running.Lock()
	defer c.running.Unlock()
	if err := c.look(); err != nil {
		return err
	} else if err := c.network.Run(); err != nil {
		return fmt.Errorf("the network failed: %w", err)
	}
	return nil
}

// act ends a tick. It leaves the network alone if the robot is stopped, as that may still be running.
func (c *Controller) act(waited bool, failure error) (*Command, error) {
	if failure != nil && c.guards == nil {
		return nil, failure
	} else if failure = cmp.Or(c.reason, failure); failure != nil {
		c.ticked = true
		return c.trip(failure)
	}
	if waited {
		c.takeAnswer(true)
	}
	c.recorder.inferred()
	if c.guards != nil {
		c.ticked = true
		return c.result(c.guards.Act())
	}
	err := c.machine.Run(ir.Act)
	c.ticked, c.acted = c.ticked || err == nil, c.acted || err == nil
	return c.result(err)
}

func (c *Controller) noteStop() {
	if c.reason == nil && c.guards.Stopped() != nil {
		c.reason, c.stops = c.explain(c.guards.Stopped()), c.stops+1
	}
}

func (c *Controller) result(err error) (*Command, error) {
	if c.guards != nil {
		if c.noteStop(); err != nil {
			return nil, ErrNoCommand
		}
	} else if err != nil {
		return nil, c.explain(err)
	}
	c.sent = c.command
	c.sent.Stopped = c.reason != nil
	return &c.sent, nil
}
