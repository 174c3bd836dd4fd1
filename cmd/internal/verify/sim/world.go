// Package sim runs a stamped model in MuJoCo, through the runtime that would run it on a robot.
//
// A World is a model and a scene. A Trial is one run in it, perhaps with some Errors of the kinds that real hardware
// has, and gives an Outcome. The simulator stands in for the hardware of the contract's deployment: its motors have
// that order and those signs and zeros, and its IMU is mounted there.
package sim

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/sim/mujoco"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/model/stamp"
	"github.com/lockstep/lockstep/policy"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Options says what to simulate.
type Options struct {
	Scene, Clip, Keyframe string
	// Armature, unless it is nil, replaces that of the contract's joints.
	Armature *float64
	// FallHeight, unless it is nil, replaces half of the robot's stature as the least that counts as standing.
	FallHeight *float64
	// Command is constant, and Schedule the path of a file of commands. At most one is given.
	Command  []float64
	Schedule string
	// Signals has constant values for the contract's other signals.
	Signals       map[string][]float64
	WithoutGuards bool
	// IsWatched tells that a run will have a video or a viewer.
	IsWatched bool
}

// World is a model and a scene that fit each other. Any number of trials may run in it at once.
type World struct {
	// Notes say what differs from the files.
	Notes []string

	options  Options
	loaded   *load.Loaded
	contract *pb.Contract
	setup    policy.Setup
	scene    *mujoco.Scene
	// cameras draws the policy's pictures. It is nil if there are none.
	cameras  *mujoco.Display
	motors   []motor
	sensors  []sensor
	commands *schedule
	// root and anchor are bodies of the scene.
	root, anchor int
}

// Open fits a stamped model to a scene. What does not fit comes back as a finding.List.
// The caller must Close the result.
func Open(loaded *load.Loaded, options Options) (_ *World, err error) {
	w := &World{options: options, loaded: loaded, contract: loaded.Contract}
	if err := w.chooseSetup(); err != nil {
		return nil, err
	}
	if w.commands, err = newSchedule(w.signal(contract.Command), options); err != nil {
		return nil, err
	}
	request, err := w.request()
	if err != nil {
		return nil, err
	}
	if w.scene, err = mujoco.Prepare(request); err != nil {
		return nil, err
	}
	if err := w.bind(); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// Close ends the processes that the world has started, and removes its files.
func (w *World) Close() {
	if w.cameras != nil {
		w.cameras.Close()
	}
	w.scene.Close()
}

// Version is MuJoCo's.
func (w *World) Version() string { return w.scene.Version }

// IsGuarded reports whether the controller runs with its guards.
func (w *World) IsGuarded() bool { return !w.setup.WithoutGuards }

func (w *World) note(format string, args ...any) {
	w.Notes = append(w.Notes, fmt.Sprintf(format, args...))
}

func (w *World) refuse(kind finding.Kind, field, format string, args ...any) *finding.Finding {
	return finding.New(kind, field, format, args...).At(finding.Position{File: w.loaded.Files[0]})
}

// signal is nil unless the controller reads it from the robot or from a clip.
func (w *World) signal(name string) *pb.Signal {
	if contract.ByName(w.loaded.Program.Signals())[name] == nil {
		return nil
	}
	return contract.ByName(w.contract.Signals)[name]
}

// chooseSetup has the simulator stand in for the hardware that the deployment describes, if it describes any.
func (w *World) chooseSetup() error {
	c := w.contract
	if len(c.Robot.Joints) == 0 {
		return w.refuse(finding.MetadataGap, "robot.joints", "the robot has no joints, so there is nothing to drive").Err()
	}
	if c.Robot.FixedBase && w.options.FallHeight != nil {
		return errors.New("the robot's base is fixed, so --fall-height has no use")
	}
	w.setup = policy.Setup{
		Joints:        contract.MotorOrder(c),
		Quaternion:    policy.QuaternionOrder(cmp.Or(contract.Word(c.Deployment.Quaternion), string(policy.WXYZ))),
		Clip:          w.options.Clip,
		WithoutGuards: w.options.WithoutGuards || c.Deployment.Guards == nil,
		MaxBytes:      math.MaxInt32,
	}
	if w.setup.Joints == nil {
		w.setup.Joints, w.setup.Simulated = contract.Names(c.Robot.Joints), true
	}
	if c.Deployment.Guards == nil && !w.options.WithoutGuards {
		w.note("the contract states no deployment.stop, so this runs without guards. A robot needs one")
	}
	for _, camera := range c.Cameras {
		w.setup.Cameras = append(w.setup.Cameras, policy.Camera{
			Name:   camera.Name,
			Width:  int(camera.Width),
			Height: int(camera.Height),
			Colors: policy.Colors(contract.Word(camera.Colors)),
		})
	}
	// This carries a deployment file's settings to the runtime.
	var err error
	if w.setup.Package, err = stamp.Package(w.loaded.Controller); err != nil {
		return err
	}
	return w.chooseSignals()
}

func (w *World) open(seed uint64) (*policy.Controller, error) {
	setup := w.setup
	setup.Seed = seed
	return policy.Open(w.loaded.Files[0], setup)
}

// periods gives the time from one tick to the next, and from one command to the next.
func (w *World) periods() (tick, publish *big.Rat) {
	publishHz := cmp.Or(w.contract.Deployment.PublishHz, w.contract.ControlHz)
	return contract.Dt(w.contract), new(big.Rat).Inv(contract.Rat(publishHz))
}

func (w *World) request() (mujoco.Request, error) {
	c := w.contract
	tick, publish := w.periods()
	request := mujoco.Request{
		Scene:       w.options.Scene,
		IsFloating:  !c.Robot.FixedBase,
		Armature:    w.options.Armature,
		Period:      contract.Float(tick),
		LongestStep: contract.Float(publish),
		Keyframe:    w.options.Keyframe,
		Anchor:      c.Robot.Anchor,
		Sensors:     w.wantedSensors(),
		Cameras:     contract.Names(c.Cameras),
		IsWatched:   w.options.IsWatched,
	}
	if new(big.Rat).Quo(tick, publish).IsInt() {
		request.Period = request.LongestStep
	}
	joints := contract.ByName(c.Robot.Joints)
	for _, name := range w.setup.Joints {
		wanted := mujoco.WantedJoint{Name: name, Start: contract.DefaultPosition(joints[name])}
		if low, high := contract.Bounds(joints[name].Limits); !math.IsInf(high-low, 0) {
			wanted.Limits = &[2]float64{low, high}
		}
		request.Joints = append(request.Joints, wanted)
	}
	return request, w.startAtReference(&request)
}

// startAtReference has a tracker start in the first frame of its motion, which one tick of a controller shows.
func (w *World) startAtReference(request *mujoco.Request) error {
	shown := func(signal *pb.Signal) bool { return strings.HasPrefix(signal.Name, contract.RefPrefix) }
	if !slices.ContainsFunc(w.contract.Signals, shown) {
		return nil
	}
	reference, err := w.firstReference()
	if err != nil {
		return err
	}
	places := contract.Positions(w.setup.Joints)
	for i, position := range reference.JointPos {
		request.Joints[places[reference.Joints[i]]].Start = new(float64(position))
	}
	request.AnchorQuat = widened(reference.AnchorQuat)
	if reference.AnchorPos != nil {
		request.Shift = [2]float64(widened(reference.AnchorPos))
	}
	return nil
}

func (w *World) firstReference() (policy.Reference, error) {
	unguarded := *w
	unguarded.setup.WithoutGuards = true
	controller, err := unguarded.open(0)
	if err != nil {
		return policy.Reference{}, err
	}
	defer controller.Close()
	for isWarm := false; !isWarm && err == nil; {
		isWarm = !controller.NeedsWarmUp()
		w.fillAtRest(controller)
		if isWarm {
			_, err = controller.Tick(policy.Timing{})
		} else if _, err = controller.WarmUp(policy.Timing{}); errors.Is(err, policy.ErrNoCommand) {
			err = nil
		}
	}
	return controller.Reference(), err
}

// bind matches the contract with the scene that has been compiled.
func (w *World) bind() (err error) {
	w.Notes = append(w.Notes, w.scene.Notes...)
	w.root = w.body(w.contract.Robot.Root, w.scene.Top)
	w.anchor = w.body(w.contract.Robot.Anchor, w.root)
	if findings := slices.Concat(w.bindMotors(), w.bindSensors(), w.checkCameras()); findings != nil {
		return findings
	}
	w.noteDifferences()
	if len(w.contract.Cameras) > 0 {
		w.cameras, err = w.scene.Offscreen()
	}
	return err
}

func (w *World) body(name string, otherwise int) int {
	if body, isThere := w.scene.Bodies[name]; isThere && name != "" {
		return body
	}
	return otherwise
}

func widened(values []float32) []float64 {
	return lists.MapOrNil(values, func(value float32) float64 { return float64(value) })
}
