package fromlog

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/language/draft"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// action is how an output becomes the joints' targets.
type action struct {
	output *output
	// drives has an entry for each of the output's columns from first on, which is nil for one without a joint.
	first  int
	drives []*drive
	// others gives the target of each joint that the action does not drive: a number or a signal's name.
	others draft.PerJoint
	delay  int
	ema    float64
	// idle counts the first ticks of an episode on which the action is taken to be zero.
	idle int
	// start is nil while it is not known what the action's memories hold after a reset.
	start *actionStart
	// differing names the joints whose targets the replay did not give.
	differing []string
}

// drive is one joint's part in the action.
type drive struct {
	joint, mode string
	// base is the offset, if that is not a number: a word of the schema, or a formula.
	base    string
	targets []float64
	// Origin has the output's column, the scale, the offset that is a number, the delay and the filter.
	origin.Origin
	clip, targetClip *pb.Range
	// effort is the torque to which the target is limited, or 0.
	effort float64
}

const measured, lastTarget = "measured", "last_target"

// modes are in the order in which they are tried.
var modes = []string{"position", "velocity", "torque"}

func (a *action) slots() []string {
	return lists.Map(a.drives, func(d *drive) string {
		if d == nil {
			return contract.EmptySlot
		}
		return d.joint
	})
}

func (a *action) driven() []*drive {
	return slices.DeleteFunc(slices.Clone(a.drives), func(d *drive) bool { return d == nil })
}

func (a *action) covers(o *output, element int) bool {
	return a != nil && a.output == o && element >= a.first && element < a.first+len(a.drives)
}

// findAction explains every joint's target, or else says why it cannot.
func (r *recovery) findAction() {
	targets := map[string]map[string][]float64{}
	for _, mode := range modes {
		targets[mode] = r.perJoint(trace.JointKeys[mode])
	}
	switch {
	case len(r.outputs) == 0:
		r.whyNoAction = `the log has no outputs, and no input repeats the action. Record them under "outputs"`
		return
	case len(targets["position"])+len(targets["velocity"])+len(targets["torque"]) == 0:
		r.whyNoAction = `the log has no targets. Record them under "target"`
		return
	}
	fewest := len(r.header.Joints) + 1
	for _, o := range r.outputs {
		a, unexplained := r.actionFrom(o, targets)
		// Where a model gives final targets beside its raw action, the controller is taken to use those.
		if a != nil && (r.action == nil || a.isFinal()) {
			r.action = a
		}
		if a == nil && len(unexplained) < fewest {
			fewest = len(unexplained)
			r.whyNoAction = r.whyUnexplained(unexplained)
		}
	}
}

func (r *recovery) whyUnexplained(joints []string) string {
	if joints == nil {
		return "the targets do not follow the columns of one output, each with the same delay and filter. " +
			"Record a run in which the policy moves every joint"
	}
	why := "no column of an output accounts for the target of " + finding.Some(joints, 3) + ". "
	switch {
	case r.isGuarded:
		return why + "The guards may have blended or limited it. Record a run without them, in a simulator"
	case r.isRaw:
		return why + "A filter between the ticks may have changed it. Record the targets as the policy gives them"
	}
	return why + "It may come from a chunk, or pass through a filter or a formula that import does not try"
}

func (a *action) isFinal() bool {
	return !slices.ContainsFunc(a.driven(), func(d *drive) bool { return d.base != "" || d.Line != origin.Identity })
}

// actionFrom tries one output. Without an action it gives the joints whose moving targets are not that output's.
func (r *recovery) actionFrom(o *output, targets map[string]map[string][]float64) (_ *action, unexplained []string) {
	const longestDelay = 8
	library := &origin.Library{Episodes: r.Episodes, LongestLag: longestDelay}
	library.Sources = origin.FromKey(r.ticks, "outputs", o.name)
	a := &action{output: o, others: draft.PerJoint{}}
	var drives []*drive
	for _, joint := range r.header.Joints {
		var d *drive
		for _, mode := range modes {
			if values := targets[mode][joint]; d == nil && values != nil && !r.isQuiet(values) {
				d = r.findDrive(library, drive{joint: joint, mode: mode, targets: values})
			}
		}
		if d != nil {
			drives = append(drives, d)
		} else if other := r.otherTarget(joint, targets["position"][joint]); other != nil {
			a.others[joint] = other
		} else {
			unexplained = append(unexplained, joint)
		}
	}
	if unexplained != nil || !a.arrange(drives) {
		return nil, unexplained
	}
	shareScales(drives)
	r.findIdle(a)
	for _, d := range drives {
		r.findLimits(a, d)
	}
	r.widenActionClip(a)
	return a, nil
}

// otherTarget gives the number or the signal that a joint's target is, or nil.
func (r *recovery) otherTarget(joint string, targets []float64) any {
	if targets == nil {
		return nil
	}
	if r.isStill(targets) {
		return r.level(targets)
	}
	for _, s := range r.sources {
		isOwn := s.PerJoint && s.Label() == joint && r.roles[s.Quantity].isSignal && len(s.Steps) <= 1
		if isOwn && r.holds(targets, s.Values, origin.Origin{Line: origin.Identity}) {
			return s.Formula
		}
	}
	return nil
}

// baseOf gives the series that a joint's scaled action is added to, or nil if the log lacks it.
func (r *recovery) baseOf(d *drive) []float64 {
	switch d.base {
	case "":
		return make([]float64, len(r.ticks))
	case measured:
		return r.perJoint(contract.JointPos)[d.joint]
	case lastTarget:
		return r.Earlier(d.targets, 1)
	}
	for _, s := range r.sources {
		if s.Formula == d.base && s.Label() == d.joint && len(s.Steps) == 1 {
			return s.Values
		}
	}
	return nil
}

// findDrive tries each offset, and gives nil if a joint's target follows no column under any.
func (r *recovery) findDrive(library *origin.Library, d drive) *drive {
	low, high := extent(d.targets)
	torques := r.torques(&d)
	// Commands that ask for the same greatest torque more than once have been limited.
	_, mostTorque := extent(torques)
	if sorted := series.Sorted(torques); len(sorted) < 2 || !r.isAtTorque(sorted[len(sorted)-2], mostTorque) {
		mostTorque = math.NaN()
	}
	for _, d.base = range []string{"", measured, lastTarget, contract.RefJointPos} {
		base := r.baseOf(&d)
		if base == nil || d.base != "" && d.mode != "position" {
			continue
		}
		steps := series.Minus(d.targets, base)
		idle := r.leading(func(tick int) bool { return steps[tick] == steps[r.Episodes[tick]] })
		steps = where(steps, func(tick int) bool {
			isAtLimit := d.base != "" && (d.targets[tick] == low || d.targets[tick] == high)
			return !isAtLimit && !r.isAtTorque(torques[tick], mostTorque) && r.age(tick) >= idle
		})
		found := library.FindAll(r.searched(steps))
		if found == nil || !found[0].Fits() || found[0].Slope == 0 || found[0].Turn+found[0].Step != 0 {
			continue
		}
		d.Origin = found[0]
		if proven, ok := r.proven(steps, d.Origin); ok {
			d.Origin = proven
		}
		isRival := func(o origin.Origin) bool { return o.Source != d.Source && o.Share >= d.Share }
		if (d.base == "" || d.Offset == 0) && !slices.ContainsFunc(found, isRival) {
			return &d
		}
	}
	return nil
}

// arrange puts the drives in the order of their columns, and reports whether they make one action.
func (a *action) arrange(drives []*drive) bool {
	if drives == nil {
		return false
	}
	slices.SortFunc(drives, func(x, y *drive) int { return x.Element - y.Element })
	a.first, a.delay = drives[0].Element, drives[0].Lag
	a.ema = series.Median(lists.Map(drives, func(d *drive) float64 { return d.Weight }))
	a.drives = make([]*drive, drives[len(drives)-1].Element+1-a.first)
	for _, d := range drives {
		const alike = 0.01
		if a.drives[d.Element-a.first] != nil || d.Lag != a.delay || math.Abs(d.Weight-a.ema) > alike {
			return false
		}
		a.drives[d.Element-a.first] = d
	}
	return true
}

// shareScales gives one number to the joints whose scales differ only by the rounding of a float32.
func shareScales(drives []*drive) {
	scales := lists.Map(drives, func(d *drive) float64 { return d.Slope })
	for _, d := range drives {
		isNear := func(at int) bool { return math.Abs(scales[at]-d.Slope) <= origin.RelativeSlack*math.Abs(d.Slope) }
		d.Slope = series.Median(where(scales, isNear))
	}
}

// findIdle counts the first ticks on which every target is its offset, beyond those that the delay accounts for.
func (r *recovery) findIdle(a *action) {
	idle := len(r.ticks)
	for _, d := range a.driven() {
		steps := series.Minus(d.targets, r.baseOf(d))
		idle = min(idle, r.leading(func(tick int) bool { return r.agrees(steps[tick], d.Offset, d.Line) }))
	}
	if idle > a.delay && a.ema == 0 {
		a.idle = idle - a.delay
	}
}

// stageOf gives a series for each of the action's slots. It gives none for a clipped action that is the raw one.
func (r *recovery) stageOf(a *action, stage pb.Feedback_Stage) (columns [][]float64) {
	isClipped := a.idle > 0 || slices.ContainsFunc(a.driven(), func(d *drive) bool { return d.clip != nil })
	if stage == pb.Feedback_CLIPPED && !isClipped {
		return nil
	}
	for i, d := range a.drives {
		values := a.output.columns[a.first+i]
		switch {
		case stage == pb.Feedback_FILTERED && d == nil:
			values = series.Unknown(len(r.ticks))
		case stage == pb.Feedback_FILTERED:
			values = d.targets
		case stage == pb.Feedback_CLIPPED && d != nil:
			values = clipped(values, d.clip)
			for tick := range values {
				if r.sawReset[tick] && r.age(tick) < a.idle {
					values[tick] = 0
				}
			}
		}
		columns = append(columns, values)
	}
	return columns
}
