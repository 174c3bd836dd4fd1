package sim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/lockstep/lockstep/cmd/internal/verify/health"
	"github.com/lockstep/lockstep/cmd/internal/verify/sim/mujoco"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/spatial"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/policy"
)

// Trial is one run.
type Trial struct {
	Seconds float64
	// Seed draws the errors' directions and noise, and the policy's random signals. Any but 0 also jolts the start.
	Seed   uint64
	Errors Errors
	// Trace, unless it is nil, takes the runtime's trace.
	Trace io.Writer
	// Film is a display whose video has been started, and Window is the viewer. Either may be nil.
	Film, Window *mujoco.Display
	// endsAtFailure leaves out the moments after a fall or a stop.
	endsAtFailure bool
}

// Offscreen returns a display for a trial's Film. The caller must Close it.
func (w *World) Offscreen() (*mujoco.Display, error) { return w.scene.Offscreen() }

// Viewer opens a trial's Window. The caller must Close it.
func (w *World) Viewer() (*mujoco.Display, error) { return w.scene.Window() }

// run is a trial under way. To the runtime it is both the robot and the clock.
type run struct {
	*World
	Trial
	controller *policy.Controller
	// loop is nil without guards.
	loop    *policy.Loop
	physics *mujoco.Physics
	drives  *drives
	meter   *meter
	end     context.CancelCauseFunc

	now time.Duration
	// step counts those of the physics. The bodies' poses are those of the step located.
	step, located int
	stepsPerTick  int
	episodeStart  int
	lastStep      int

	// readings holds those of the last steps, as many as the sensors' delay needs.
	readings     [][]float64
	sensesScene  bool
	imuTurn      spatial.Quaternion
	random       *rand.Rand
	pushHeading  float64
	audience     audience
	recordedTick func()
}

// ErrEnded is the reason of the stop that ends every run. A context with this cause ends one early, with its outcome.
var ErrEnded = errors.New(health.EndOfSimulation)

// Run gives a trial's outcome. An error means that it could not be run to its end.
func (w *World) Run(ctx context.Context, trial Trial) (_ *Outcome, err error) {
	for kind := range trial.Errors {
		if err := kind.CheckEffect(w); err != nil {
			return nil, err
		}
	}
	if trial.Errors[Push] > 0 && trial.Seconds < secondsBetweenPushes {
		return nil, fmt.Errorf("the first push comes at 1 s, so --seconds must be at least %d", secondsBetweenPushes)
	}
	r := &run{World: w, Trial: trial, physics: w.scene.NewPhysics(), recordedTick: func() {}}
	defer r.physics.Close()
	if r.controller, err = w.open(trial.Seed); err != nil {
		return nil, err
	}
	defer r.controller.Close()
	if trial.Trace != nil {
		finish, err := r.record()
		if err != nil {
			return nil, err
		}
		defer finish()
	}
	ctx, r.end = context.WithCancelCause(ctx)
	defer r.end(nil)
	r.start()
	defer r.meter.close()
	if w.IsGuarded() {
		err = r.driveGuarded(ctx)
	} else {
		r.driveUnguarded(ctx)
	}
	if cause := context.Cause(ctx); err != nil || !errors.Is(cause, ErrEnded) {
		return nil, cmp.Or(err, cause)
	}
	return r.meter.finish(), nil
}

func (r *run) start() {
	timestep := r.scene.Timestep
	r.random = rand.New(rand.NewPCG(r.Seed, 1))
	r.stepsPerTick = int(math.Round(contract.Float(contract.Dt(r.contract)) / timestep))
	r.lastStep = r.stepsPerTick * stepsIn(r.Seconds, timestep*float64(r.stepsPerTick))
	r.sensesScene = r.usesSceneSensors()
	if r.Errors[Payload] > 0 {
		r.physics.AddMass(r.anchor, r.Errors[Payload])
	}
	if r.Errors[Friction] > 0 {
		r.physics.SetFriction(r.Errors[Friction])
	}
	// A turn by the golden angle spreads any few seeds around the circle.
	r.pushHeading = goldenAngle * float64(r.Seed%(1<<32))
	tiltAxis := spatial.FromYaw(r.pushHeading).Rotate(spatial.Vector{0, 1, 0})
	r.imuTurn = spatial.FromAxisAngle(tiltAxis, r.Errors[IMUTilt]*math.Pi/180)
	offsets := lists.Map(r.motors, func(m motor) float64 {
		if m.isWheel {
			return 0
		}
		return math.Copysign(r.Errors[ZeroOffset], r.random.Float64()-0.5)
	})
	r.drives = r.newDrives(r.physics, r.Errors, offsets)

	size := 0
	for _, s := range r.sensors {
		size += s.size
	}
	for range 1 + stepsIn(r.Errors[SensorDelay]/1000, timestep) {
		r.readings = append(r.readings, make([]float64, size))
	}
	r.meter = newMeter(r)
	r.startEpisode()
}

const (
	goldenAngle          = 2.399963229728653
	secondsBetweenPushes = 2
)

func (r *run) startEpisode() {
	r.physics.Reset()
	r.drives.reset()
	r.episodeStart, r.located = r.step, -1
	if r.Seed != 0 {
		const jointSpeed, baseSpeed = 0.2, 0.05
		for _, m := range r.motors {
			r.physics.Qvel[m.Dof] = jointSpeed * r.uniform()
		}
		r.push(baseSpeed, math.Pi*r.uniform())
	}
	for _, reading := range r.readings {
		r.measure(reading)
	}
	r.meter.reset()
}

func (r *run) uniform() float64 { return 2*r.random.Float64() - 1 }

// push adds a horizontal velocity to the whole robot.
func (r *run) push(speed, heading float64) {
	if base := r.scene.Base; base != nil {
		r.physics.Qvel[base.Dof] += speed * math.Cos(heading)
		r.physics.Qvel[base.Dof+1] += speed * math.Sin(heading)
	}
}

// seconds counts from the start of the episode.
func (r *run) seconds() float64 {
	return math.Round(float64(r.step-r.episodeStart)*r.scene.Timestep*1e9) / 1e9
}

func (r *run) driveGuarded(ctx context.Context) (err error) {
	onTick := func(policy.Stamps) {
		r.meter.noteReference()
		r.recordedTick()
	}
	r.loop, err = policy.NewLoop(r.controller, r, policy.LoopOptions{Clock: r, OnTick: onTick, OnStop: r.noteStop})
	if err == nil {
		_ = r.loop.Run(ctx) // the context has the reason that it ended, and the meter that of a stop
	}
	return err
}

// driveUnguarded keeps the runtime's schedule, as its loop takes no controller without guards.
func (r *run) driveUnguarded(ctx context.Context) {
	_, publish := r.periods()
	stepsPerPublish := int(math.Round(contract.Float(publish) / r.scene.Timestep))
	for ; ctx.Err() == nil; r.advance() {
		isTick := r.step%r.stepsPerTick == 0
		if !isTick && r.step%stepsPerPublish != 0 {
			continue
		}
		take := r.controller.Publish
		if isTick && r.controller.NeedsWarmUp() {
			take, isTick = r.controller.WarmUp, false
		} else if isTick {
			take = r.controller.Tick
		}
		_, _ = r.Read(r.controller.State()) // a failure ends the context
		command, err := take(policy.Timing{})
		if err != nil && !errors.Is(err, policy.ErrNoCommand) {
			r.noteStop(err)
			r.end(ErrEnded)
		} else if command != nil {
			r.drives.send(command, r.step)
		}
		if isTick && err == nil {
			r.meter.noteReference()
			r.recordedTick()
		}
	}
}

func (r *run) noteStop(reason error) {
	if !errors.Is(reason, ErrEnded) {
		r.meter.noteStop(reason)
	}
}

// Now implements policy.Clock.
func (r *run) Now() time.Duration { return r.now }

// Wait implements policy.Clock. The physics waits for the network, and catches up with each deadline.
func (r *run) Wait(until time.Duration, done <-chan struct{}) bool {
	if done != nil {
		<-done
		return true
	}
	r.now = max(r.now, until)
	for last := int(math.Round(r.now.Seconds() / r.scene.Timestep)); r.step < last; {
		r.advance()
	}
	return false
}

// Read implements policy.Robot. A sensor's delay does not show in the age, as a real one's would not.
func (r *run) Read(state *policy.State) (age time.Duration, err error) {
	if len(r.readings) == 1 {
		r.measure(r.readings[0])
	}
	reading := r.readings[(r.step+1)%len(r.readings)]
	for _, s := range r.sensors {
		err = cmp.Or(err, r.setSignal(state, s.name, reading[:s.size]))
		reading = reading[s.size:]
		if amplitude := r.Errors[s.noise]; amplitude > 0 {
			for i := range s.size {
				state.Signal(s.name)[i] += float32(amplitude * r.uniform())
			}
		}
	}
	if command := r.command(); len(command) > 0 {
		err = cmp.Or(err, r.setSignal(state, contract.Command, command))
	}
	for name, values := range r.options.Signals {
		err = cmp.Or(err, r.setSignal(state, name, values))
	}
	if err = cmp.Or(err, r.takePictures(state)); err != nil {
		r.end(err)
	}
	return 0, err
}

// Write implements policy.Robot.
func (r *run) Write(command *policy.Command) error {
	r.drives.send(command, r.step)
	return nil
}

func (r *run) command() []float64 {
	if r.audience.command != nil {
		return r.audience.command
	}
	return r.commands.at(r.seconds())
}

// locate brings the bodies' poses and the sensors up to this step.
func (r *run) locate() {
	switch {
	case r.located == r.step:
	case r.sensesScene:
		r.physics.Sense()
	default:
		r.physics.Locate()
	}
	r.located = r.step
}

func (r *run) measure(reading []float64) {
	r.locate()
	for _, s := range r.sensors {
		s.read(r, reading[:s.size])
		reading = reading[s.size:]
	}
}

// advance takes one step of the physics.
func (r *run) advance() {
	if !r.meter.Diverged {
		r.drives.apply(r.step)
		r.physics.Step()
	}
	r.step++
	const fastest = 1e6
	if slices.ContainsFunc(r.physics.Qvel, func(speed float64) bool { return !(math.Abs(speed) < fastest) }) {
		r.meter.noteDivergence()
		r.end(ErrEnded)
		return
	}
	if len(r.readings) > 1 {
		r.measure(r.readings[r.step%len(r.readings)])
	}
	if r.step%r.stepsPerTick == 0 {
		r.beforeTick()
	}
	if r.Film != nil || r.Window != nil {
		r.show()
	}
}

func (r *run) beforeTick() {
	const secondsAfterFailure = 1
	r.locate()
	r.meter.note()
	ticksBetweenPushes := stepsIn(secondsBetweenPushes, r.scene.Timestep*float64(r.stepsPerTick))
	if r.Errors[Push] > 0 && r.step/r.stepsPerTick%ticksBetweenPushes == ticksBetweenPushes/2 {
		r.push(r.Errors[Push], r.pushHeading)
		r.pushHeading += goldenAngle
	}
	failedAt := cmp.Or(r.meter.StoppedAt, r.meter.FellAt)
	isOver := failedAt != nil && r.Window == nil && (r.endsAtFailure || r.seconds() >= *failedAt+secondsAfterFailure)
	if isOver || r.step >= r.lastStep {
		r.end(ErrEnded)
	}
}
