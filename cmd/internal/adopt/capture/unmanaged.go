package capture

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/adopt/fromlog"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/language/cuewrite"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// unmanaged is what python/lockstep/unmanaged.py records of an environment that has no managers, in place of its terms
// and its actions. Package fromlog recovers those from the ticks.
type unmanaged struct {
	// Output names the network's output.
	Output string
	// Computation words the code that computes the observation, and ColumnLabels what each column is a copy of.
	Computation     string
	ColumnLabels    []string `json:"column_labels"`
	HoldsTargets    bool     `json:"holds_targets"`
	ObservationClip float64  `json:"observation_clip"`
	// Signals describes some of the ticks' signals, by name.
	Signals map[string]string

	// columnSignals has the columns that each signal stands for, by its name.
	columnSignals map[string]columnSpan
	// isChecked tells that a stated contract fills any holes, and hasStandIns that the draft has made up their values.
	isChecked, hasStandIns bool
}

func (u *unmanaged) isUnmanaged() bool { return u.Computation != "" }

// recoveredDraft is draft for an environment without managers.
func (r *Recording) recoveredDraft() (file *cuewrite.File, notes []string, err error) {
	w := &writer{Recording: r, c: &draft.Contract{}}
	if err := w.unmanagedRobot(); err != nil {
		return nil, nil, err
	}
	found, err := r.search(w.c.Robot)
	if err != nil {
		return nil, nil, err
	}
	file, notes, err = r.completed(found.Draft(false), w.c.Robot)
	if err != nil || len(file.Holes) == 0 || !r.isChecked {
		return file, notes, err
	}
	r.hasStandIns = true
	return r.completed(found.Draft(true), w.c.Robot)
}

// completed adds what the model and the config state to what the search has found.
func (r *Recording) completed(c *draft.Contract, robot draft.Robot) (file *cuewrite.File, notes []string, err error) {
	w := &writer{Recording: r, c: c}
	robot.Anchor = w.c.Robot.Anchor
	w.c.Robot = robot
	w.c.Notes = slices.Concat(r.Notes, w.c.Notes)
	w.c.Note("A clip in the environment's own code is left out unless the recording reaches it.")
	w.c.Simulate(r.Trainer, r.PhysicsDt, r.Decimation)
	// The pose that the action and the observation use counts, even if the model's is another.
	pose := w.c.Q0
	w.actuators()
	w.c.Q0 = pose
	w.limitTargets()
	w.recurrent()
	w.describeSignals()
	for i := range w.c.Inputs {
		w.c.Inputs[i].Clip = r.ObservationClip
	}
	w.c.Sections.Description = strings.Join(r.assumed(), " ")
	notes = slices.Concat(r.assumed(), w.c.Notes)
	file, err = w.c.File(cuewrite.Identifier(cmp.Or(r.Task, "policy")), command, "Captured from "+r.origin()+".")
	return file, notes, err
}

// unmanagedRobot takes the root and the limits from the robot's file if the environment does not name its root.
func (w *writer) unmanagedRobot() error {
	if w.Root != "" {
		return w.robot()
	}
	model := &draft.Robot{Root: "base"}
	if w.Model != "" {
		var err error
		if model, err = w.readAnyRoot(); err != nil {
			return err
		}
	}
	w.Root = model.Root
	if err := w.robot(); err != nil {
		return err
	}
	described := model.JointsByName()
	for i, j := range w.c.Robot.Joints {
		w.c.Robot.Joints[i].Limits = described[j.Name].Limits
	}
	return nil
}

// readAnyRoot is readModel without its check of the root's name.
func (r Recording) readAnyRoot() (*draft.Robot, error) {
	r.Floating = false
	return r.readModel()
}

// search gives fromlog the targets as they were asked for, as the model states what then limits them.
func (r *Recording) search(robot draft.Robot) (*fromlog.Captured, error) {
	plain := *r
	plain.columnSignals = nil
	text, err := plain.trace(lists.Map(r.seeded, r.unlimited), tensorNames{})
	if err != nil {
		return nil, err
	}
	ticks, err := trace.NewReader(bytes.NewReader(text), recorded)
	if err != nil {
		return nil, err
	}
	env := fromlog.Environment{
		Pose:         map[string]float64{},
		ActionClip:   r.ActionClip,
		HoldsTargets: r.HoldsTargets,
		Signal:       r.columnSignal,
	}
	for _, j := range r.Joints {
		env.Pose[j.Name] = j.Q0
		if j.Mode != "position" {
			env.Unpositioned = append(env.Unpositioned, j.Name)
		}
	}
	return fromlog.Capture(ticks, robot, env)
}

func (r *Recording) unlimited(t tick) tick {
	t.named = maps.Clone(t.named)
	for _, mode := range []string{"position", "velocity", "torque"} {
		targets := make([]float32, len(r.Joints))
		for i, j := range r.Joints {
			if j.Mode == mode {
				targets[i] = float32(t.JointTargets[i])
			}
		}
		t.named[trace.JointKeys[mode]] = targets
	}
	return t
}

// limitTargets narrows each driven joint's clip to the simulator's control range.
func (w *writer) limitTargets() {
	for _, j := range w.Joints {
		limits, isLimited := source.Bounded(j.ControlRange)
		if !isLimited || !slices.Contains(w.c.Driven, j.Name) {
			continue
		}
		if found := w.c.TargetClip[j.Name]; found != nil {
			low, high := contract.Bounds(found)
			limits = [2]float64{max(limits[0], low), min(limits[1], high)}
		}
		w.c.TargetClip[j.Name] = &pb.Range{Min: &limits[0], Max: &limits[1]}
	}
}
