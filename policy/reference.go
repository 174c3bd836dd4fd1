package policy

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/motion"
	"github.com/lockstep/lockstep/internal/model/stamp"
	"github.com/lockstep/lockstep/internal/runtime/vm"
)

// player feeds a clip to the stage Follow.
type player struct {
	*lower.Player
	machine *vm.Machine
	frames  [][]float32
	// tick is the episode's, and hasReference tells that the state has a reference of this episode.
	tick         int64
	hasReference bool
	// isAligned tells that the stage ran on the episode's first tick.
	isAligned bool
	// unchecked holds the clip's signals if, on some ticks, Observe does not check the robot's that align them.
	// They are blanked when the alignment fails, so that a stale reference is never observed.
	unchecked State
}

// readClip gives a clip's frames at the control rate, with the columns that the player reads.
func readClip(path string, controller *lower.Controller) ([][]float32, error) {
	if controller.Player == nil {
		const cause = "the model takes no reference that a clip could give, or cannot tell its anchor's heading"
		return nil, finding.New(finding.TermSet, "Setup.Clip", cause).Err()
	}
	if refusal := controller.Player.Refusal; refusal != nil {
		return nil, refusal.Err()
	}
	clip, err := motion.ReadAtControlRate(path, controller.Contract, controller.Player.Columns)
	if err != nil {
		return nil, err
	}
	frames := make([][]float32, clip.Frames)
	dt := contract.Float(contract.Dt(controller.Contract))
	for k := range frames {
		frames[k] = make([]float32, len(controller.Player.Columns))
		for i, name := range controller.Player.Columns {
			if name == contract.TimeColumn {
				frames[k][i] = float32(float64(k) * dt)
			} else if column := clip.Column(name); column != nil {
				frames[k][i] = float32(column[k])
			}
		}
	}
	return frames, nil
}

// follow puts this tick's reference in the state.
// If the robot's own signals are bad, the step that comes next says so.
func (p *player) follow() {
	if p == nil {
		return
	}
	rows := p.machine.Slot(p.Rows)
	p.tick = p.machine.Count(p.Tick)
	last, width := int64(len(p.frames)-1), len(p.Columns)
	for _, step := range p.Steps {
		ahead := p.tick + step
		if p.Loops {
			copy(rows, p.frames[ahead%last])
		} else {
			copy(rows, p.frames[min(ahead, last)])
		}
		if p.Travels {
			rows[width-1] = float32(ahead / last)
		}
		rows = rows[width:]
	}
	if p.Travels {
		copy(rows, p.frames[0])
		copy(rows[width:], p.frames[last])
	}
	p.hasReference = p.machine.Run(ir.Follow) == nil
	if p.tick == 0 {
		p.isAligned = p.hasReference
	}
	if !p.hasReference || !p.isAligned {
		p.unchecked.blank()
	}
}

// play has a clip supply the signals that it can.
// They then last from one tick to the next, for the commands between.
func (c *Controller) play(frames [][]float32) {
	c.player = &player{Player: c.lowered.Player, machine: c.machine, frames: frames}
	stage := c.lowered.Program.Stage(ir.Follow)
	isUnchecked := func(port *ir.Port) bool {
		return c.lowered.Occasional[port.Name] && !slices.Contains(c.player.Own, port.Name)
	}
	for _, output := range stage.Outputs {
		if slices.Contains(c.player.Own, output.Port.Name) {
			continue
		}
		if slices.ContainsFunc(stage.Inputs, isUnchecked) {
			c.player.unchecked.all = append(c.player.unchecked.all, c.machine.Port(output.Port))
		}
		own := &c.machine.Port(output.Port)[0]
		c.state.all = slices.DeleteFunc(c.state.all, func(values []float32) bool { return &values[0] == own })
	}
}

// ClipEnded reports whether the last tick had reached the last frame of [Setup.Clip]. Its pose then holds,
// with velocities of zero. A clip that loops never ends. Under a [Loop], call it from OnTick.
func (c *Controller) ClipEnded() bool {
	p := c.player
	return p != nil && !p.Loops && p.hasReference && p.tick >= int64(len(p.frames)-1)
}

// Reference is one frame of a reference motion. It has the policy's own signs and zeros, and not the motors'.
// A part that the policy does not read on every tick is nil.
type Reference struct {
	// Joints names the elements of JointPos.
	Joints   []string
	JointPos []float32
	// AnchorQuat is w, x, y, z. It and AnchorPos have been aligned to the robot, if the contract says so.
	AnchorQuat, AnchorPos []float32
}

// Reference gives the frame that the last tick saw at the first of [Controller.ReferenceSteps], whether it came from
// a clip, the model or the robot. It is valid until the next tick. Under a [Loop], call it from OnTick.
func (c *Controller) Reference() Reference {
	shown := c.lowered.ShownReference
	values := func(slot *ir.Slot) []float32 {
		if slot == nil {
			return nil
		}
		return c.machine.Slot(slot)
	}
	return Reference{shown.Joints, values(shown.JointPos), values(shown.AnchorQuat), values(shown.AnchorPos)}
}

// prime gives the controller the first frame of a reference in the model.
func (c *Controller) prime() error {
	outputs, err := stamp.PrimingRun(c.lowered, c.network)
	if err != nil {
		return err
	}
	c.primed = map[string][]float32{}
	for _, port := range c.lowered.Program.Stage(ir.Prime).Inputs {
		vm.Buffer{Floats: c.machine.Port(port)}.Set(outputs[port.Name])
		c.primed[port.Name] = slices.Clone(c.machine.Port(port))
	}
	return c.machine.Run(ir.Prime)
}
