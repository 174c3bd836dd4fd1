package lower

import (
	"maps"
	"math/big"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// RobotPart is a joint's property, such as {"lower", "knee"}, a body, as {BodyPart, "torso"}, or AnchorPart.
type RobotPart struct{ Property, Name string }

// BodyPart is the Property of a body's place in its parent, with the joint that moves it.
const BodyPart = "body"

// AnchorPart stands for the choice of the anchor.
var AnchorPart = RobotPart{Property: "anchor"}

// Controller is a contract, its program, and what lowering learnt of the two.
//
// Observe takes a port per signal. It and the feeds give one per input tensor. The feeds and Act take a port per output
// tensor, and Act gives one per channel. Tensors are flat; a per-step signal has a row per step.
type Controller struct {
	Contract *pb.Contract
	Program  *ir.Program
	// Guarded is Program with its guards. It is nil unless the contract states a stop.
	Guarded *ir.Program
	// PoseMemory and CommandMemory are what the stop knows of the robot's last pose and last command. They outlive
	// a reset. They are nil under WithoutUnreadState.
	PoseMemory, CommandMemory []*ir.Slot
	// HasStarted tells that the start envelope has been passed since the last stop. It is nil without an envelope.
	HasStarted *ir.Slot
	// Needed marks the robot's joints that a caller must have, because they are read or driven.
	Needed []bool
	// Steps gives the future step of each row of a per-step signal.
	Steps []int64
	// Inputs describes the contract's inputs, and then its recurrent state.
	Inputs []Layout
	// Used holds the names of the signals, constants, values and state that the program depends on.
	Used map[string]bool
	// RobotRead marks what formulas and kinematics read of the robot's description.
	RobotRead map[RobotPart]bool
	// QuaternionOrders lists the orders in which quaternions enter or leave the network.
	QuaternionOrders []string
	// UsesDt marks the state whose update uses dt, and so follows the control rate.
	UsesDt map[string]bool
	// Player is nil unless the program has the stage Follow.
	Player *Player
	// Pictures is nil unless the program keeps track of the ticks that need pictures.
	Pictures *Pictures
	// HeldOutputs has the slot that keeps an output between the runs of its network, by the output's name.
	HeldOutputs map[string]*ir.Slot
	// Occasional marks the signals that only some ticks read. On the others they may hold anything.
	Occasional map[string]bool
	// SignalsRead has a slot for each occasional signal, in which Observe stores whether the tick reads it.
	// It is nil without WithSignalsRead.
	SignalsRead map[string]*ir.Slot
	// ShownReference is empty without WithReferenceShown.
	ShownReference ShownReference
	LateChunks     bool
	// WarmUpTicks is how often the stage WarmUp must run before an episode.
	WarmUpTicks int
	// Features are those that it was lowered with.
	Features []Feature

	clocks clocks
}

// Style says what is cheap for a back end. It changes how a program computes, never what.
type Style int

const (
	// ForLoops keeps copies few, for languages that work element by element.
	ForLoops Style = iota
	// ForTensors keeps operations few, for libraries in which each has a fixed cost and values are shared by reference.
	ForTensors
	// ForBatches is ForTensors where each value has thousands of rows, so that rearranging one costs more than a few
	// more operations.
	ForBatches
)

// Feature is a part of a program that only some callers want.
type Feature int

const (
	// WithPlayer adds the stage Follow, where a clip could give the reference.
	WithPlayer Feature = iota
	// WithLateChunks has Act take a chunk on whichever tick it arrives. See ChunkAge.
	WithLateChunks
	// WithoutUnreadState drops the slots that nothing reads, which suits generated code. Other callers need them:
	// the runtime hands PoseMemory on to the next controller, and a baked graph has an input for each state.
	WithoutUnreadState
	// WithSignalsRead fills in SignalsRead.
	WithSignalsRead
	// WithReferenceShown fills in ShownReference.
	WithReferenceShown

	// The rest give the variants of ClockRoundings.

	// WithFloat32Clocks computes all but whole ticks in float32, just as the formulas are written.
	WithFloat32Clocks
	// WithSummedTime then adds up time in float32 too.
	WithSummedTime
	// WithClocksAhead moves each clock ahead by as much as float32's rounding could.
	WithClocksAhead
	// WithClocksBehind moves each clock back by as much.
	WithClocksBehind
)

// Lower checks the formulas of a contract that has passed contract.Validate, and builds its program.
func Lower(c *pb.Contract, style Style, features ...Feature) (*Controller, finding.List) {
	l := newLowering(c, style)
	l.Features = features
	l.LateChunks = l.has(WithLateChunks) && c.Action.Chunk != nil
	steps := []func(){
		l.lowerInputs,
		l.connectNetworks,
		l.keepRecurrentState,
		l.mapAction,
		l.lowerAction,
		l.lowerStateUpdates,
		l.checkNetworksAreRead,
		l.checkRowsAreRead,
		l.findOccasionalSignals,
		l.showReference,
		l.checkStatisticsAreUsed,
		l.lowerGuards,
		l.lowerPriming,
	}
	if l.has(WithPlayer) {
		steps = append(steps, l.lowerPlayer)
	}
	// Images come last, as they do not count towards the limit on a program's size.
	return l.run(append(steps, l.lowerImages, l.connectImages)...)
}

func (l *lowering) has(feature Feature) bool { return slices.Contains(l.Features, feature) }

// run takes the steps in order. It skips those after one that finds a mistake, as they would build on it.
func (l *lowering) run(steps ...func()) (*Controller, finding.List) {
	l.attempt(l.checkDeclaredNames)
	for _, step := range steps {
		if l.findings == nil {
			l.attempt(step)
		}
	}
	if l.findings != nil {
		return nil, l.findings
	}
	l.finish()
	return l.Controller, nil
}

// lowering is a Controller while it is being built.
type lowering struct {
	*Controller
	b        *ir.Builder
	style    Style
	findings finding.List

	dt         *big.Rat
	jointIndex map[string]int
	signals    map[string]*pb.Signal
	outputs    map[string]*pb.Output
	constants  map[string]*pb.Constant
	values     map[string]*pb.NamedFormula
	states     map[string]*stateVariable

	binding
	// trainer is nil unless this is a trainer's program.
	trainer *Trainer
	// These read the signals in Observe, in Publish, and after the simulator's step in Score.
	observed, fresh, scored *sensors
	signalPorts             map[string]*ir.Port
	helpers                 map[string]*ir.Func
	guards                  []*ir.Stage

	networks []*network
	// readers are the networks that are being lowered. Each reads an output of the next.
	readers     []*network
	outputPorts map[string]*outputPort
	// readOutputs marks the tensors that the action or a formula reads.
	readOutputs    map[string]bool
	outputNodes    map[string]*ir.Node
	recurrentLines []*delayLine
	ofTicksAlone   map[*ir.Node]bool

	// Each of these is made when something first needs it.
	tickSlot      *ir.Slot
	summedTime    *delayLine
	alignment     *alignment
	frames        map[string]*modelFrame
	feedbackLines []feedbackLine
	pendingState  []*stateVariable
	memory        memory

	action actionStages
	// usesStatistics tells that some formula normalises, and usesFresh that the program needs the stage Publish.
	usesStatistics, usesFresh bool
}

func newLowering(c *pb.Contract, style Style) *lowering {
	l := &lowering{
		Controller: &Controller{
			Contract: c,
			Program: &ir.Program{
				Bind:     &ir.Stage{ID: ir.Bind},
				Schedule: []*ir.Stage{{ID: ir.Observe}, {ID: ir.Act}},
			},
			Needed:      make([]bool, len(c.Robot.Joints)),
			Steps:       referenceSteps(c),
			Used:        map[string]bool{},
			UsesDt:      map[string]bool{},
			RobotRead:   map[RobotPart]bool{},
			HeldOutputs: map[string]*ir.Slot{},
			Occasional:  map[string]bool{},
		},
		b:            ir.NewBuilder(),
		style:        style,
		frames:       map[string]*modelFrame{},
		dt:           contract.Dt(c),
		jointIndex:   contract.Positions(contract.Names(c.Robot.Joints)),
		signals:      contract.ByName(c.Signals),
		outputs:      contract.ByName(c.Outputs),
		constants:    contract.ByName(c.Constants),
		values:       contract.ByName(c.Values),
		states:       map[string]*stateVariable{},
		outputPorts:  map[string]*outputPort{},
		readOutputs:  map[string]bool{},
		outputNodes:  map[string]*ir.Node{},
		ofTicksAlone: map[*ir.Node]bool{},
		signalPorts:  map[string]*ir.Port{},
		helpers:      map[string]*ir.Func{},
	}
	for _, state := range c.State {
		l.states[state.Name] = &stateVariable{State: state}
	}
	l.declareBinding()
	l.declareNetworks()
	l.observed = l.newSensors(ir.Observe)
	l.fresh = l.newSensors(ir.Publish)
	return l
}

func referenceSteps(c *pb.Contract) []int64 {
	steps := slices.Clone(c.FutureSteps)
	for _, input := range c.Inputs {
		for _, term := range input.Terms {
			steps = append(steps, term.Steps...)
		}
	}
	slices.Sort(steps)
	return slices.Compact(steps)
}

func (l *lowering) finish() {
	l.declareWarmUp()
	program := l.Program
	l.observed.declare(program.Observe())
	if program.Publish != nil {
		l.fresh.declare(program.Publish)
	}
	// A robot gives all signals together, so Observe also takes any that only a guard reads.
	if l.trainer == nil {
		program.Observe().Inputs = nil
		for _, name := range slices.Sorted(maps.Keys(l.signalPorts)) {
			program.Observe().Inputs = append(program.Observe().Inputs, l.signalPorts[name])
		}
	}
	l.declareOutputs()
	l.skipIdleChecks()
	if l.tickSlot != nil {
		program.Act().Write(l.tickSlot, l.b.Apply(ir.Add, l.tick(ir.Act), l.b.Ints(1)))
	}
	if l.has(WithoutUnreadState) {
		l.dropUnreadState()
	}
	l.Guarded = program.Partition(l.guards)
}

func (l *lowering) dropUnreadState() {
	readByCallers := lists.Map(l.networks, func(n *network) *ir.Slot { return n.Due })
	if l.Player != nil {
		readByCallers = append(readByCallers, l.Player.Tick)
	}
	if l.Pictures != nil {
		readByCallers = append(readByCallers, l.Pictures.Due)
	}
	ir.DropUnread(slices.Concat(l.Program.Stages(), l.guards), readByCallers...)
	l.PoseMemory, l.CommandMemory = nil, nil
}

func (l *lowering) finiteCheck(n *ir.Node, subject string) ir.Check {
	return ir.Check{Holds: l.b.Apply(ir.IsFinite, n), Subject: subject, Problem: ir.NotFinite}
}

// keepFinite has a stage check a result, or the feed that first knows it, unless finite inputs are sure to keep
// it finite.
func (l *lowering) keepFinite(stage *ir.Stage, n *ir.Node, subject string) {
	if n.Finite() {
		return
	}
	if stage.ID == ir.Observe && n.Stage() > ir.Observe {
		stage = l.tickStage(n.Stage())
	}
	check := l.finiteCheck(n, subject)
	if !slices.ContainsFunc(stage.Checks, func(other ir.Check) bool { return other.Holds == check.Holds }) {
		stage.Checks = append(stage.Checks, check)
	}
}

// indices gives each joint's index in the robot.
func (l *lowering) indices(joints []string) []int {
	indices := make([]int, len(joints))
	for i, name := range joints {
		indices[i] = l.jointIndex[name]
	}
	return indices
}

// perJoint makes a constant with one value for each of the joints.
func (l *lowering) perJoint(name string, joints []string, of func(*pb.Joint) float64) *ir.Node {
	values := make([]float64, len(joints))
	for i, index := range l.indices(joints) {
		values[i] = of(l.Contract.Robot.Joints[index])
	}
	return ir.Named(l.b.Floats(values...), name)
}
