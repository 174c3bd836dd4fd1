package sim

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/lockstep/lockstep/cmd/internal/verify/sim/mujoco"
	"github.com/lockstep/lockstep/internal/contract"
)

// audience is what a video and the viewer need to remember.
type audience struct {
	frames int
	// shown is when the viewer last drew, on the simulation's clock and on the wall's.
	shownStep int
	shownAt   time.Time
	// command is the keyboard's. It is nil until a key has changed it.
	command []float64
}

// GLFW's codes for the keys that the viewer itself does not use.
const (
	keySpace     = 32
	keyEnter     = 257
	keyBackspace = 259
	keyRight     = 262
	keyLeft      = 263
	keyDown      = 264
	keyUp        = 265
)

// commandKeys has those that raise and lower each element of contract.VelocityCommand.
var commandKeys = [][2]int{{keyUp, keyDown}, {'7', '9'}, {keyLeft, keyRight}}

// Keys says what each key does in the viewer.
var Keys = [][2]string{
	{"Up, Down", "faster, slower"},
	{"7, 9", "step left, right"},
	{"Left, Right", "turn"},
	{"8", "back to the first command"},
	{"Enter", "push"},
	{"Space", "stop"},
	{"Backspace", "reset"},
}

var errByOperator = errors.New("the operator has stopped it")

// show gives the video and the viewer a frame, if one is due.
func (r *run) show() {
	const windowRate, mostLag = 60, 50 * time.Millisecond
	a, timestep := &r.audience, r.scene.Timestep
	if r.Film != nil && float64(r.step)*timestep*mujoco.FilmRate > float64(a.frames)+1e-6 {
		a.frames++
		if err := r.Film.AddFrame(r.physics.Qpos); err != nil {
			r.end(fmt.Errorf("the video cannot be made: %w", err))
		}
	}
	passed := float64(r.step-a.shownStep) * timestep
	if r.Window == nil || passed*windowRate < 1 {
		return
	}
	a.shownStep, a.shownAt = r.step, a.shownAt.Add(time.Duration(passed*float64(time.Second)))
	time.Sleep(time.Until(a.shownAt))
	// A simulation that has fallen behind does not race to catch up.
	if time.Since(a.shownAt) > mostLag {
		a.shownAt = time.Now()
	}
	labels, values := r.caption()
	input, err := r.Window.Show(r.physics.Qpos, labels, values)
	if err != nil {
		r.end(fmt.Errorf("the viewer has failed: %w", err))
	} else if !input.IsOpen {
		r.end(ErrEnded)
	}
	copy(r.physics.Forces, input.Forces)
	for _, key := range input.Keys {
		r.press(key)
	}
}

func (r *run) caption() (labels, values []string) {
	state := "running"
	if r.meter.Stopped {
		state = "stopped"
	} else if r.meter.Fell {
		state = "fallen"
	}
	labels, values = []string{state}, []string{fmt.Sprintf("%.1f s, %.1f m", r.seconds(), r.meter.Distance)}
	for i, value := range r.command() {
		labels, values = append(labels, r.commands.names[i]), append(values, fmt.Sprintf("%.2f", value))
	}
	for _, key := range Keys {
		labels, values = append(labels, key[0]), append(values, key[1])
	}
	return labels, values
}

func (r *run) press(key int) {
	const pushSpeed = 0.5
	switch {
	case key == keyEnter:
		r.push(pushSpeed, math.Pi*r.uniform())
	case key == keySpace && r.loop != nil:
		r.loop.Stop(errByOperator)
	case key == keyBackspace && r.loop != nil:
		r.startEpisode()
		r.loop.ClearStop()
		r.loop.Reset()
	case key == keyBackspace:
		r.startEpisode()
		r.controller.Reset()
	case key == '8':
		r.audience.command = nil
	default:
		r.steer(key)
	}
}

// steer changes the element of the command that a key is for. If the command has other names, it goes by place.
func (r *run) steer(key int) {
	const increment = 0.1
	for place, keys := range commandKeys {
		element := slices.Index(r.commands.names, contract.VelocityCommand[place])
		if !slices.Contains(r.commands.names, contract.VelocityCommand[0]) {
			element = place
		}
		if element < 0 || element >= len(r.commands.names) || !slices.Contains(keys[:], key) {
			continue
		}
		r.audience.command = slices.Clone(r.command())
		if key == keys[0] {
			r.audience.command[element] += increment
		} else {
			r.audience.command[element] -= increment
		}
	}
}
