package explain

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/contract"
)

// Evidence is what a fault accounts for, or what is left.
type Evidence struct {
	Terms  []string `json:"terms"`
	Joints []string `json:"joints"`
	// FirstTick counts from 0. Values is how many differ, among the ticks that were searched.
	FirstTick    int     `json:"first_tick"`
	Values       int     `json:"values"`
	LargestError float64 `json:"largest_error"`
}

// advice gives, for each kind, the fix, and the motion in which it shows.
var advice = map[finding.Kind][2]string{
	finding.JointOrder:      {"bind the joints by name, in the order that lockstep show lists", "move one joint at a time"},
	finding.DoubleMapping:   {"apply the joint map once on the way in, and its inverse once on the way out", "move one joint at a time"},
	finding.QuatOrder:       {"reorder the quaternion where it is read", "tilt the robot and turn it"},
	finding.TermOrder:       {"join the terms in the order that lockstep show lists", "change the command and move the joints"},
	finding.TermSet:         {"fill in the terms and joints that lockstep show lists, and no others", "move every joint, and change the command"},
	finding.TermScale:       {"use the contract's scale for that term", "have that term take several values"},
	finding.Frame:           {"give the vector in the body's axes, rotated once", "turn the robot by a quarter turn, and tilt it"},
	finding.Anchor:          {"take the pose of the contract's anchor, and align the reference's heading at each reset", "turn the waist, and start at another heading"},
	finding.Rot6dLayout:     {"flatten the rotation as the contract's layout says", "turn and tilt the robot away from its reference"},
	finding.Sign:            {"turn the sign, or state it in deployment.sign if the motor runs that way", "move that joint both ways"},
	finding.Units:           {"convert to radians and SI units", "move the joints"},
	finding.DefaultPose:     {"use the contract's q0, which is the pose before any randomisation", "move the joints"},
	finding.Normalization:   {"apply the contract's statistics, once", "have the values vary"},
	finding.Clip:            {"clip only where the contract does, to its limits and on the same side of the scale", "have the values pass the limit, and stay inside it"},
	finding.ActionScale:     {"use the contract's scale for each joint", "have the actions vary"},
	finding.OutputSemantics: {"scale and offset the output once in all, counting what the network does", "have the actions vary"},
	finding.ActionMode:      {"add the action to what the contract's offset says", "push the joints away from their targets"},
	finding.LastAction:      {"feed back the stage, the age and the order that the contract states", "have the actions change quickly, across a reset"},
	finding.Filter:          {"filter as training did, or state the filter and train with it", "have the targets change quickly"},
	finding.Gains:           {"send the contract's gains, or state the robot's in the deployment", "record the torque while the joints move"},
	finding.HistoryLayout:   {"group the frames as the contract's layout says", "keep moving for the history's length"},
	finding.HistoryOrder:    {"put the frames in the contract's order", "keep moving for the history's length"},
	finding.HistoryFill:     {"fill the history at a reset as the contract says", "record from a reset"},
	finding.StaleReset:      {"clear that at each reset", "reset in the middle of a motion"},
	finding.RecurrentState:  {"feed each recurrent output to its own input on the next tick", "record the recurrent inputs"},
	finding.Delay:           {"take the delay out, or train with it", "move quickly"},
	finding.Rate:            {"run at the contract's rate, or move the contract with lockstep retime and train again", "record the time of each tick"},
	finding.Phase:           {"use the contract's period, start and standing rule", "walk for some cycles, and stand"},
	finding.Lookahead:       {"sample the reference at the contract's steps, from the clip's first frame", "follow a quick part of the clip"},
	finding.ChunkWeights:    {"blend the chunks as the contract says", "run for a whole horizon"},
	finding.ChunkTiming:     {"run the network at the contract's interval, and play each chunk from its first row", "run for two chunks"},
	finding.CameraOrder:     {"give each camera to the input that has its name", "cover one camera"},
	finding.PixelRange:      {"give the camera's bytes to the generated code, or scale them to the contract's range once", "show a bright scene"},
	finding.ChannelOrder:    {"order the channels and the axes as the contract says", "show something red"},
	finding.ImageGeometry:   {"resize by the contract's rule, and do not flip", "show a pattern"},
	finding.Precision:       {"export the constants with all of their digits", "log more decimals"},
}

// gather adds what is wrong in some groups, and is less so in others.
func (e *Evidence) gather(before, after []*group, joints map[string]int) {
	var mended []*group
	for _, g := range before {
		at := slices.IndexFunc(after, g.sameAs)
		if at >= 0 && after[at].cost >= g.cost {
			continue
		}
		if mended = append(mended, g); !slices.Contains(e.Terms, g.name) {
			e.Terms = append(e.Terms, g.name)
		}
		for i, c := range g.columns {
			if c.wrong == 0 || at >= 0 && len(after[at].columns) == len(g.columns) && slices.EqualFunc(c.computed, after[at].columns[i].computed, func(a, b float64) bool { return !(math.Abs(a-b) > 0) }) {
				continue
			}
			e.Values, e.LargestError = e.Values+c.wrong, min(math.MaxFloat32, max(e.LargestError, largestGap(c.recorded, c.computed)))
			if c.element < len(g.labels) && !slices.Contains(e.Joints, g.labels[c.element]) {
				if _, isJoint := joints[g.labels[c.element]]; isJoint {
					e.Joints = append(e.Joints, g.labels[c.element])
				}
			}
		}
	}
	if first := firstWrong(mended); first >= 0 && (e.FirstTick < 0 || first < e.FirstTick) {
		e.FirstTick = first
	}
}

func (s *search) newFinding(kind finding.Kind, message string, e *Evidence) *finding.Finding {
	f := finding.New(kind, "", "%s", words.OneLine(message)).At(s.header.Position)
	if f.Details = e; e.FirstTick >= 0 {
		f.Position = s.ticks[e.FirstTick].Position
	}
	return f
}

func (e *Evidence) String() string {
	return words.OneLine(fmt.Sprintf("%d values of %s differ from tick %d on, by up to %.3g", e.Values, some(e.Terms, ", "), e.FirstTick, e.LargestError))
}

func newEvidence() *Evidence { return &Evidence{Terms: []string{}, Joints: []string{}, FirstTick: -1} }

// causes words each kind of a theory. others are theories that fit as well.
func (s *search) causes(best *theory, others []*theory, gains []gainChange, rate *finding.Finding) (findings finding.List) {
	kinds := best.kinds()
	if rate != nil && !slices.Contains(kinds, finding.Rate) {
		kinds = append([]finding.Kind{finding.Rate}, kinds...)
	}
	for _, kind := range kinds {
		var parts []string
		var alternatives []finding.Kind
		e := newEvidence()
		if kind == finding.Rate && rate != nil {
			parts = []string{rate.Message}
		}
		for i := 0; kind == finding.Gains && i < len(gains); i++ {
			e.Joints = slices.Compact(append(e.Joints, gains[i].joint))
		}
		for _, step := range best.steps {
			if step.Kind == kind {
				parts, alternatives = append(parts, strings.TrimSuffix(step.Description, ",")), append(alternatives, step.alternatives...)
				e.gather(step.before.wrongGroups(), step.after.wrongGroups(), contract.Positions(s.header.Joints))
			}
		}
		for _, other := range others {
			if !slices.Contains(other.kinds(), kind) {
				alternatives = append(alternatives, other.kinds()...)
			}
		}
		f := s.newFinding(kind, "in your loop, "+strings.Join(parts, "; "), e)
		f.Alternatives = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(alternatives))), func(other finding.Kind) bool { return slices.Contains(kinds, other) })
		hints := []string{"fix: " + advice[kind][0]}
		if e.Values > 0 {
			hints = slices.Insert(hints, 0, "evidence: "+e.String())
		}
		for _, other := range f.Alternatives {
			hints = append(hints, fmt.Sprintf("%s fits this log too: to tell them apart, %s", other, strings.Join(slices.Compact([]string{advice[kind][1], advice[other][1]}), ", and ")))
		}
		findings = append(findings, f.WithHint(strings.Join(hints, "\n    ")))
	}
	return findings
}

// leftovers shows what no fault accounts for.
func (s *search) leftovers(left *outcome) (findings finding.List) {
	if left.misfit != nil {
		return finding.List{left.misfit}
	}
	for name, t := range left.tensors {
		if t.recorded != t.computed {
			findings.Add(finding.TermSet, "", "%s has %d values in the log, and %d in the contract", name.name, t.recorded, t.computed).At(s.ticks[0].Position)
		}
	}
	slices.SortFunc(findings, func(a, b *finding.Finding) int { return cmp.Compare(a.Message, b.Message) })
	for _, g := range left.wrongGroups() {
		e := newEvidence()
		e.gather([]*group{g}, nil, contract.Positions(s.header.Joints))
		f := s.newFinding(finding.Mismatch, "no known fault accounts for this: "+e.String(), e)
		at := slices.IndexFunc(g.columns, func(c *column) bool { return c.isWrong(e.FirstTick) })
		label := fmt.Sprint("element ", g.columns[at].element)
		if g.labels != nil {
			label = g.labels[g.columns[at].element]
		}
		findings = append(findings, f.WithHint(words.OneLine(fmt.Sprintf("on that tick, %s is %.7g in the log, and should be %.7g", label, g.columns[at].recorded[e.FirstTick], g.columns[at].computed[e.FirstTick]))))
	}
	return findings
}
