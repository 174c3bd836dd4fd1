package operate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/runtime/link"
	"github.com/lockstep/lockstep/policy"
	"github.com/lockstep/lockstep/policy/unitree"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// stopTime is how long the stop is sent for, before a process ends. The firmware may have no time-out.
const stopTime = 500 * time.Millisecond

// Outcome is what happened in a run. Times are in seconds.
type Outcome struct {
	// Faults has the reason of each stop that the operator did not ask for.
	Faults []string `json:"faults"`
	Traces []string `json:"traces"`
	Steps  int64    `json:"steps"`
	// The latencies are from the start of a reading to the end of its command.
	MedianLatency float64 `json:"median_latency"`
	P99Latency    float64 `json:"p99_latency"`
}

// drive is a call of Drive.
type drive struct {
	*robot
	Outcome
	loop *policy.Loop
	// stops and starts have what the loop tells.
	stops, starts chan error
	chosen        int
	phase         policy.Phase
}

// Drive follows the operator until the run is ended, and then sends the stop. watchdog is to run StandBy.
// A refusal to send is a finding.List.
func (s *Session) Drive(ctx context.Context, in *os.File, out io.Writer, watchdog *exec.Cmd) (*Outcome, error) {
	ctx, release := s.untilEnded(ctx)
	defer release()
	d := &drive{robot: s.newRobot(), stops: make(chan error, 64), starts: make(chan error, 64)}
	d.Outcome = Outcome{Faults: []string{}, Traces: []string{}}
	if err := cmp.Or(d.newLoop(), d.checkTraces()); err != nil {
		return nil, err
	}
	if err := s.attend(ctx, in, out); err != nil {
		return nil, err
	}
	_, fault := d.Read(s.models[0].State())
	s.console.say("%s", d.table())
	if fault != nil {
		s.console.say("It cannot be started while %v.", fault)
	}
	if !s.options.DryRun {
		if err := s.claim(ctx); err != nil {
			return nil, err
		}
		dismiss, err := d.startWatchdog(watchdog)
		if err != nil {
			return nil, err
		}
		defer dismiss()
	}
	finish, err := d.record()
	if err == nil && ctx.Err() == nil {
		d.run(ctx)
	}
	finish()
	return &d.Outcome, err
}

// tell never holds up the loop.
func tell(news chan error) func(error) {
	return func(err error) {
		select {
		case news <- err:
		default:
		}
	}
}

func (d *drive) newLoop() (err error) {
	options := policy.LoopOptions{StartUp: !d.options.DryRun, OnStop: tell(d.stops), OnStart: tell(d.starts)}
	if d.loop, err = policy.NewLoop(d.models[0].Controller, d.robot, options); err != nil {
		return err
	}
	for _, m := range d.models {
		if err := d.loop.Accepts(m.Controller); err != nil {
			return fmt.Errorf("%s does not suit the first model's robot: %w", m.loaded.Files[0], err)
		}
	}
	return nil
}

// claim words the transports' refusals as findings.
func (s *Session) claim(ctx context.Context) (err error) {
	if s.options.Release {
		err = s.transport.(*unitree.Robot).Release(ctx)
	}
	if err == nil {
		err = s.transport.Claim(ctx)
	}
	if findings, isRefusal := errors.AsType[finding.List](err); isRefusal {
		return s.models[0].loaded.Sources.Locate(findings)
	}
	refusal := finding.New(finding.Mismatch, "", "nothing is sent, as %v", err)
	switch {
	case errors.Is(err, unitree.ErrBuiltInController) && !s.options.Release:
		return refusal.WithHint("hang the robot up or lay it down, and give --release to turn that off").Err()
	case errors.Is(err, link.ErrRival):
		return refusal.WithHint("end that program first").Err()
	case errors.Is(err, link.ErrUnheard):
		return refusal.WithHint("start the robot's controllers, and check the topics").Err()
	}
	return err
}

func (d *drive) tracePath(index int) string {
	if index == 0 {
		return d.options.Trace
	}
	extension := filepath.Ext(d.options.Trace)
	return fmt.Sprintf("%s-%d%s", strings.TrimSuffix(d.options.Trace, extension), index+1, extension)
}

// checkTraces fails before the robot is touched. A recording of a robot cannot be made again, so none is replaced.
func (d *drive) checkTraces() error {
	if d.options.Trace == "" {
		return nil
	}
	for index := range d.models {
		if _, err := os.Lstat(d.tracePath(index)); err == nil {
			return fmt.Errorf("%s exists, and is left as it is: choose another --trace", d.tracePath(index))
		}
	}
	_, err := os.Stat(filepath.Dir(d.options.Trace))
	return err
}

// record starts a trace for each model. finish is to be called even after an error.
func (d *drive) record() (finish func(), err error) {
	var closers []func() error
	finish = func() {
		for _, end := range slices.Backward(closers) {
			if err := end(); err != nil {
				d.console.say("A trace is not whole: %v", err)
			}
		}
	}
	for index, m := range d.models {
		if d.options.Trace == "" {
			break
		}
		file, err := os.OpenFile(d.tracePath(index), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return finish, err
		}
		closers = append(closers, file.Close)
		recorder, err := m.Record(file)
		if err != nil {
			return finish, err
		}
		closers = append(closers, recorder.Close)
		d.Traces = append(d.Traces, file.Name())
	}
	return finish, nil
}

// run has the loop outlast the context by the time of the stop.
func (d *drive) run(ctx context.Context) {
	d.forgetOrders()
	d.stop.Store(new(d.loop.Stop))
	defer context.AfterFunc(ctx, func() { d.loop.Stop(context.Cause(ctx)) })()
	looping, endLoop := context.WithCancelCause(context.Background())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		d.end(d.loop.Run(looping))
	}()
	d.console.say("%s", d.help())
	d.follow(ctx)
	d.loop.Stop(context.Cause(ctx))
	d.noteStop(context.Cause(ctx))
	time.Sleep(stopTime)
	endLoop(context.Cause(ctx))
	<-ended
	d.isSending.Store(false)
	d.Steps = d.latencies.total
	d.MedianLatency, d.P99Latency = d.latencies.quantile(0.5), d.latencies.quantile(0.99)
}

func (d *drive) follow(ctx context.Context) {
	refresh := time.NewTicker(50 * time.Millisecond)
	defer refresh.Stop()
	for {
		select {
		case <-ctx.Done():
			for len(d.stops) > 0 {
				if reason := <-d.stops; !errors.Is(reason, context.Cause(ctx)) {
					d.noteStop(reason)
				}
			}
			return
		case o := <-d.orders:
			d.obey(o)
		case reason := <-d.stops:
			if !errors.Is(reason, context.Cause(ctx)) {
				d.noteStop(reason)
			}
		case refusal := <-d.starts:
			if refusal != nil {
				d.console.say("not started: %v", refusal)
			}
		case <-refresh.C:
			d.show()
		}
	}
}

func (d *drive) obey(o order) {
	switch {
	case o == orderStand && d.options.DryRun:
		d.loop.ClearStop()
	case o == orderStand:
		d.loop.Stand()
	case o == orderStart && !d.options.DryRun && d.loop.Phase() != policy.Running:
		// The policy starts from a standstill, whatever was typed before.
		d.keyboard.set([3]float32{})
		d.loop.Start()
	case o == orderNext && len(d.models) > 1:
		d.chooseNext()
	}
}

func (d *drive) chooseNext() {
	index := (d.chosen + 1) % len(d.models)
	next := d.models[index]
	joint, gap := furthestApart(d.models[d.chosen].loaded.Contract, next.loaded.Contract)
	most := contract.StartEnvelope(next.loaded.Contract.Robot, next.loaded.Contract.Deployment.Guards).Pose
	if d.loop.Phase() == policy.Running && most > 0 && gap > most {
		const refusal = "not switched: the default of %s is %.2f away in %s, whose start envelope allows %g. Stop first"
		d.console.say(refusal, words.OneLine(joint), gap, next.loaded.Files[0], most)
		return
	}
	d.chosen = index
	_ = d.loop.Switch(next.Controller) // the loop has accepted each
	d.console.say("model: %s", next.loaded.Files[0])
}

// furthestApart compares two default poses. A running robot would go from one to the other within the blend.
func furthestApart(from, to *pb.Contract) (name string, gap float64) {
	before := contract.ByName(from.Robot.Joints)
	for _, joint := range to.Robot.Joints {
		was := before[joint.Name]
		distance := math.Abs(joint.Q0 - was.Q0)
		if joint.Mode == pb.Joint_POSITION && !joint.Q0Unknown && !was.Q0Unknown && distance > gap {
			name, gap = joint.Name, distance
		}
	}
	return name, gap
}

func (d *drive) noteStop(reason error) {
	text, _, _ := strings.Cut(reason.Error(), " (it was stopped already")
	d.phase = policy.Stopped
	d.console.say("stopped: %s", words.OneLine(text))
	if !errors.Is(reason, errByOperator) && !errors.Is(reason, policy.ErrWaiting) {
		d.Faults = append(d.Faults, text)
	}
}

func (d *drive) show() {
	phase := d.loop.Phase()
	if phase != d.phase && phase == policy.Standing {
		seconds := contract.StartSeconds(d.models[d.chosen].loaded.Contract)
		d.console.say("standing: the move to the start pose takes %g s", seconds)
	} else if phase != d.phase && phase == policy.Running {
		d.console.say("running")
	}
	d.phase = phase
	if d.console.isLive {
		d.console.status(d.status(phase))
	}
}
