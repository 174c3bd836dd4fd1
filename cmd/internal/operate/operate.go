// Package operate runs stamped models on a real robot, on the word of an operator.
//
// A Session is one connection. Drive takes the robot through the start-up sequence, Check guides its bring-up, and
// StandBy is the second process, which sends the stop if the first cannot.
package operate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"slices"
	"sync/atomic"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/model/stamp"
	"github.com/lockstep/lockstep/policy"
	"github.com/lockstep/lockstep/policy/ros2"
	"github.com/lockstep/lockstep/policy/unitree"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Options is what the command line says.
type Options struct {
	Interface string
	Domain    int
	// Simulator and Release are for Unitree's bus alone.
	Simulator, Release bool
	DryRun             bool
	// Keyboard operates the robot in place of the remote.
	Keyboard bool
	// MaxCommand limits the operator's velocity. Command is the rest of the command, and Signals has other constants.
	MaxCommand, Command []float64
	Signals             map[string][]float64
	Clip                string
	// Trace is the first model's file. The others' have a number added. If it is empty, nothing is recorded.
	Trace string
}

// transport is a bus.
type transport interface {
	policy.Robot
	Claim(context.Context) error
	ClaimForStop(context.Context) error
	Close()
}

// model is one that has passed its self-test.
type model struct {
	*policy.Controller
	loaded *load.Loaded
	// command is what the operator's velocity is added to. velocityAt gives the place of each part in it, or -1.
	command    []float64
	velocityAt [3]int
}

// Session is some models for one robot.
type Session struct {
	options Options
	models  []*model
	// contract is the first model's.
	contract  *pb.Contract
	transport transport
	// velocity gives the operator's.
	velocity func() [3]float32
	keyboard keyboard
	orders   chan order
	// stop takes the operator's stop at once, on any goroutine.
	stop atomic.Pointer[func(error)]
	end  context.CancelCauseFunc
	// checks tells that this is the bring-up check.
	checks  bool
	console *console
}

// Open loads and self-tests the models, and touches no network. The caller must Close the result.
func Open(models []*load.Loaded, options Options) (*Session, error) {
	s := &Session{options: options, contract: models[0].Contract, orders: make(chan order, 64)}
	if err := s.checkBus(models[0].Files[0]); err != nil {
		return nil, err
	}
	for _, loaded := range models {
		m, err := s.open(loaded)
		if err != nil {
			s.Close()
			return nil, err
		}
		s.models = append(s.models, m)
	}
	if err := s.checkAllIsUsed(); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close leaves the network, and gives the terminal back.
func (s *Session) Close() {
	if s.transport != nil {
		s.transport.Close()
	}
	for _, m := range s.models {
		m.Close()
	}
	s.console.close()
}

func (s *Session) isUnitree() bool { return s.contract.Deployment.Bus.GetUnitree() != nil }

func (s *Session) checkBus(path string) error {
	switch {
	case s.contract.Deployment.Bus == nil:
		return finding.New(finding.MetadataGap, "deployment.bus", "not stated: how are the motors reached?").
			At(finding.Position{File: path}).
			WithHint("state it, or give a ready robot that has one as deployment.robot, with the joints that the policy " +
				"lacks in held. A robot's bus is not inherited with another list of motors, or with a scale").Err()
	case !s.isUnitree() && (s.options.Simulator || s.options.Release):
		return errors.New("--simulator and --release are for Unitree's bus, and the deployment has ROS 2")
	}
	return nil
}

// usesRemote reports whether Unitree's remote is the operator's device.
func (s *Session) usesRemote() bool { return s.isUnitree() && !s.options.Keyboard }

func reads(loaded *load.Loaded, signal *pb.Signal) bool {
	return contract.ByName(loaded.Program.Signals())[signal.Name] != nil
}

func readsClip(loaded *load.Loaded) bool {
	return slices.ContainsFunc(loaded.Contract.Signals, func(signal *pb.Signal) bool {
		return reads(loaded, signal) && contract.ClipColumns(loaded.Contract, signal) != nil
	})
}

func (s *Session) open(loaded *load.Loaded) (_ *model, err error) {
	c, path := loaded.Contract, loaded.Files[0]
	if !proto.Equal(c.Deployment.Bus, s.contract.Deployment.Bus) {
		return nil, fmt.Errorf("%s has another bus than the first model: give all of them one --deployment", path)
	}
	setup, err := ros2.Setup(c), ros2.Check(c)
	if s.isUnitree() {
		setup, err = unitree.Setup(c), unitree.Check(c)
	}
	if findings, isRefusal := errors.AsType[finding.List](err); isRefusal {
		return nil, loaded.Sources.Locate(findings)
	}
	setup.MaxBytes = math.MaxInt32
	setup.Signals = slices.AppendSeq(append(setup.Signals, contract.Command), maps.Keys(s.options.Signals))
	if readsClip(loaded) {
		if s.options.Clip == "" {
			return nil, fmt.Errorf("%s tracks a motion: give that with --clip", path)
		}
		setup.Clip = s.options.Clip
	}
	if setup.Package, err = s.metadata(loaded); err != nil {
		return nil, err
	}
	m := &model{loaded: loaded}
	if err := m.bindCommand(s.options.Command); err != nil {
		return nil, err
	}
	m.Controller, err = policy.Open(path, setup)
	findings, _ := errors.AsType[finding.List](err)
	for _, f := range findings {
		if f.Field == "Setup.Signals" {
			f.Field, f.Hint = "deployment.bus", s.signalsHint()
		}
	}
	return m, err
}

func (s *Session) signalsHint() string {
	if bus := s.contract.Deployment.Bus.GetRos2(); bus != nil && bus.Imu == "" && !s.contract.Robot.FixedBase {
		return "name the IMU's topic in bus.ros2.imu"
	}
	return "a bus gives the joints, the IMU and the command, and --signal gives constants. For more, write a program"
}

// metadata carries a deployment file to the runtime. In a dry run, nothing brings the robot into the start envelope.
func (s *Session) metadata(loaded *load.Loaded) (map[string]string, error) {
	controller := *loaded.Controller
	if s.options.DryRun {
		controller.Contract = proto.CloneOf(loaded.Contract)
		controller.Contract.Deployment.Guards.Start = &pb.Envelope{}
	}
	return stamp.Package(&controller)
}

func (m *model) bindCommand(base []float64) error {
	signal := contract.ByName(m.loaded.Contract.Signals)[contract.Command]
	m.velocityAt = [3]int{-1, -1, -1}
	if signal == nil || !reads(m.loaded, signal) {
		return nil
	}
	size, steered := m.loaded.SignalPort(signal).Shape.Size(), 0
	for i, name := range contract.VelocityCommand {
		m.velocityAt[i] = slices.Index(signal.Names, name)
		if m.velocityAt[i] >= 0 {
			steered++
		}
	}
	// Zero asks a robot to stand. Of any other command, nobody can say what it asks.
	m.command = make([]float64, size)
	if steered == size {
		return nil
	}
	if len(base) != size {
		return fmt.Errorf("the command of %s is not only a velocity, so --command needs its %d numbers %q",
			m.loaded.Files[0], size, signal.Names)
	}
	m.command = base
	return nil
}

// checkAllIsUsed refuses an option that would be ignored.
func (s *Session) checkAllIsUsed() error {
	takesBase := func(m *model) bool { return len(m.command) > 0 && &m.command[0] == &s.options.Command[0] }
	if len(s.options.Command) > 0 && !slices.ContainsFunc(s.models, takesBase) {
		return errors.New("no model takes a command other than the operator's velocity, so --command has no use")
	}
	if s.options.Clip != "" && !slices.ContainsFunc(s.models, func(m *model) bool { return readsClip(m.loaded) }) {
		return errors.New("no model takes a reference from a clip, so --clip has no use")
	}
	for name, values := range s.options.Signals {
		if err := s.checkConstant(name, len(values)); err != nil {
			return err
		}
	}
	return nil
}

func (s *Session) checkConstant(name string, count int) error {
	isRead := false
	for _, m := range s.models {
		signal := contract.ByName(m.loaded.Contract.Signals)[name]
		if signal == nil || !reads(m.loaded, signal) {
			continue
		}
		isRead = true
		if signal.Source != pb.Signal_GIVEN || name == contract.Command {
			return fmt.Errorf("--signal is for a signal whose source is \"given\", other than the command, and %s is not", name)
		}
		if size := len(m.State().Signal(name)); size != count {
			return fmt.Errorf("--signal %s has %d values, and the model takes %d of float32", name, count, size)
		}
	}
	if !isRead {
		return fmt.Errorf("no model reads a signal %q", name)
	}
	return nil
}

// connect listens to the robot, and sends nothing.
func (s *Session) connect(ctx context.Context) error {
	o := s.options
	s.velocity = s.keyboard.velocity
	if !s.isUnitree() {
		robot, err := ros2.Open(ctx, s.contract, ros2.Options{Interface: o.Interface, Domain: o.Domain})
		if err != nil {
			return err
		}
		s.transport = robot
		if s.contract.Deployment.Bus.Ros2.Twist != "" && !o.Keyboard {
			s.velocity = func() [3]float32 { return s.limited(robot.Velocity()) }
		}
		return nil
	}
	robot, err := unitree.Open(ctx, s.contract, unitree.Options{
		Interface:   o.Interface,
		Domain:      o.Domain,
		Simulator:   o.Simulator,
		NeedsRemote: s.usesRemote() && !o.DryRun,
		OnButtons:   s.takeButtons,
	})
	if err != nil {
		return err
	}
	s.transport = robot
	if s.usesRemote() {
		s.velocity = func() [3]float32 { return s.scaled(robot.Remote().Velocity()) }
	}
	return nil
}

// scaled turns the sticks into a velocity.
func (s *Session) scaled(sticks [3]float32) [3]float32 {
	for i, most := range s.options.MaxCommand {
		sticks[i] *= float32(most)
	}
	return sticks
}

func (s *Session) limited(velocity [3]float32) [3]float32 {
	for i, most := range s.options.MaxCommand {
		velocity[i] = max(-float32(most), min(float32(most), velocity[i]))
	}
	return velocity
}

// attend gives the session its operator's terminal, and connects.
func (s *Session) attend(ctx context.Context, in *os.File, out io.Writer) error {
	s.console = newConsole(in, out)
	go s.readKeys(in)
	for _, m := range s.models {
		s.console.say("%s has passed its self-test, with %s", m.loaded.Files[0], m.Executor())
	}
	return s.connect(ctx)
}
