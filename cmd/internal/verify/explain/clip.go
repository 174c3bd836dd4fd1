package explain

import (
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/origin"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
)

// Clip is the motion that a tracker should have followed, at the control rate.
type Clip struct {
	Path string
	// Joints has the positions of each joint that it holds.
	Joints map[string][]float64
	Frames int
}

// loggedReference gives each joint's position in the reference, and the future step that those are of. They are from
// the log's ref, or else from a term that is just that.
func (s *search) loggedReference(o *outcome) (joints map[string][]float64, step int) {
	joints = map[string][]float64{}
	if s.has("ref", "joint_pos") && !slices.ContainsFunc(s.absent, func(s standIn) bool { return s.PerStep }) {
		for _, source := range s.signalSources(len(s.ticks)) {
			if source.Formula == contract.RefJointPos && source.Row == 0 {
				joints[source.Label()], step = source.Values, int(source.Steps[0])
			}
		}
		return joints, step
	}
	for _, g := range o.groups {
		if g.term == nil || g.term.Formula != contract.RefJointPos || len(g.term.Scale) > 0 || g.term.Normalize != nil {
			continue
		}
		input := s.stated.Inputs[g.input].Name
		logged, all := origin.Columns(s.ticks, "inputs", input), o.tensors[key{input, true}].columns
		for _, c := range g.newest() {
			if at := slices.Index(all, c); at < len(logged) {
				joints[g.labels[c.element]] = logged[at]
			}
		}
		return joints, int(g.term.Rows[0]) - g.newestAge() - int(g.term.Delay)
	}
	return joints, 0
}

// distance is the largest difference between a tick of the reference and a frame.
func (clip *Clip) distance(joints map[string][]float64, tick, frame int) (largest float64) {
	for name, logged := range joints {
		if own := clip.Joints[name]; own != nil {
			largest = max(largest, math.Abs(logged[tick]-own[frame]))
		}
	}
	return largest
}

// frameAt gives the frame that the contract plays so many ticks into the clip.
func (clip *Clip) frameAt(ticks int, loops bool) int {
	if loops {
		return ticks % (clip.Frames - 1)
	}
	return min(ticks, clip.Frames-1)
}

// clipCheck compares one episode's reference with the clip.
type clipCheck struct {
	*search
	*Clip
	joints map[string][]float64
	// step is how far ahead the reference is. start is the episode's first tick, and sampled has some of its ticks.
	step, start int
	sampled     []int
}

// miss is the largest error if the episode starts at a frame, and moves on by so many frames a tick.
func (c clipCheck) miss(first int, speed, atMost float64) (largest float64) {
	loops := c.stated.Playback.GetLoop() != nil
	for _, tick := range c.sampled {
		played := first + int(math.Round(speed*float64(tick-c.start+c.step)))
		if largest = max(largest, c.distance(c.joints, tick, c.frameAt(max(0, played), loops))); largest > atMost {
			break
		}
	}
	return largest
}

// checkClip gives a finding for the first episode whose reference is not the clip from its first frame on.
func (s *search) checkClip(a *Answer, o *outcome) finding.List {
	const mostSampled = 40
	if s.options.Clip == nil {
		return nil
	}
	check := clipCheck{search: s, Clip: s.options.Clip}
	check.joints, check.step = s.loggedReference(o)
	if len(check.joints) == 0 {
		a.Omissions = append(a.Omissions, "the clip, as the log has neither ref.joint_pos nor a term that is just that")
		return nil
	}
	for _, check.start = range slices.Compact(slices.Clone(s.starts)) {
		count, _ := slices.BinarySearch(s.starts, check.start+1)
		count -= check.start
		check.sampled = nil
		for i := range min(count, mostSampled) {
			if tick := check.start + i*count/min(count, mostSampled); !math.IsNaN(check.distance(check.joints, tick, 0)) {
				check.sampled = append(check.sampled, tick)
			}
		}
		if f := check.finding(); f != nil {
			return finding.List{f}
		}
	}
	return nil
}

func (c clipCheck) finding() *finding.Finding {
	// Loops resample a clip in their own ways, so a reference need only be nearer to its frame than to any other.
	const exact, near = 1e-3, 0.02
	stated := c.miss(0, 1, math.Inf(1))
	if stated <= exact {
		return nil
	}
	first, speed, least := c.bestPlaying(stated)
	e := &Evidence{Terms: []string{contract.RefJointPos}, Joints: []string{}, FirstTick: c.start, LargestError: stated}
	wording := c.options.Wording
	var f *finding.Finding
	switch {
	case least > near:
		const otherClip = "the reference is no part of %s: it is off by up to %.3g"
		f = c.newFinding(finding.Mismatch, fmt.Sprintf(otherClip, c.Path, stated), e)
		return f.WithHint("check that the loop plays this clip, and that it reads the joints in the clip's order")
	case least > stated/2 || speed == 1 && c.isPartial && c.start == 0:
		return nil
	case speed != 1:
		const otherSpeed = "%s is played %.3g times as fast as it should be"
		f = c.newFinding(finding.Rate, wording.within(fmt.Sprintf(otherSpeed, c.Path, speed)), e)
		return f.WithHint(wording.hint(nil, "fix: resample the clip to the control rate, with lockstep motion resample"))
	}
	dt := contract.Float(contract.Dt(c.stated))
	const otherStart = "the reference starts at frame %d of %s, which is %.4g s in, and not at its first"
	f = c.newFinding(finding.Lookahead, wording.within(fmt.Sprintf(otherStart, first, c.Path, float64(first)*dt)), e)
	return f.WithHint(wording.hint(nil, "fix: start the clip's count at each reset, and let no warm-up tick advance it"))
}

// bestPlaying tries each first frame, and then the speeds that a clip at another usual rate would have.
func (c clipCheck) bestPlaying(stated float64) (first int, speed, least float64) {
	speed, least = 1, stated
	// A clip that repeats has several frames that fit, and the earliest is taken.
	try := func(frame int, by float64) {
		if miss := c.miss(frame, by, least); miss < 0.9*least {
			first, speed, least = frame, by, miss
		}
	}
	for frame := 1; frame < c.Frames; frame++ {
		try(frame, 1)
	}
	for frame := -1; frame >= -longestLag; frame-- {
		try(frame, 1)
	}
	hz := 1 / contract.Float(contract.Dt(c.stated))
	for _, other := range []float64{24, 25, 30, 50, 60, 100, 120} {
		try(0, hz/other)
		try(0, other/hz)
	}
	return first, speed, least
}
