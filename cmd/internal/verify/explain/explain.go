// Package explain names the faults under which a contract reproduces a log.
//
// It finds the source first, and then names it. A hypothesis is the controller with some faults, and its outcome is how
// it compares with the log: a column for each value over the ticks, in a group for each term or channel, and a cost
// that is zero if the two agree. Package origin says what each wrong column really holds (origins.go). The name_ files
// group those origins into candidates, which are changes that may explain the log. More come from the catalogue in
// package faults, and from the fit_ files, which fit what has parameters of its own or lies behind the network. A beam
// search then confirms candidates by replaying them, and builds on the best (search.go).
package explain

import (
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/faults"
	"github.com/lockstep/lockstep/cmd/internal/verify/health"
	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/runtime/network"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Options gives the errors that are allowed besides those of rounding.
type Options struct {
	InputTolerance, OutputTolerance, CommandTolerance float64
	// OwnNetwork is that of a replay.
	OwnNetwork func() (*network.Network, error)
	// Clip, unless it is nil, is compared with the log's reference.
	Clip *Clip
	// WithoutUnseen saves the time of finding the faults that a clean log would not show.
	WithoutUnseen bool
	// Wording fits the findings to whoever reads them.
	Wording Wording
}

// Defaults returns those of a replay.
func Defaults() Options {
	d := replay.Defaults()
	return Options{
		InputTolerance:   d.InputTolerance,
		OutputTolerance:  d.OutputTolerance,
		CommandTolerance: d.CommandTolerance,
	}
}

func (o Options) forReplay() replay.Options {
	r := replay.Defaults()
	r.InputTolerance, r.OutputTolerance, r.CommandTolerance = o.InputTolerance, o.OutputTolerance, o.CommandTolerance
	r.OwnNetwork = o.OwnNetwork
	return r
}

// Answer is what a log shows.
type Answer struct {
	// Ticks counts those of the log's Total that the answer covers, and Omissions words all that it does not.
	Ticks     int      `json:"ticks"`
	Total     int      `json:"ticks_read"`
	Omissions []string `json:"omissions"`
	// Explained tells that the contract, with the faults that were found, reproduces the log.
	Explained bool `json:"explained"`
	// Rounding says to what the log is rounded, if that had to be allowed for.
	Rounding string `json:"rounding,omitempty"`
	// ReadingError is the largest error that was put down to readings which the log lacks.
	ReadingError float64 `json:"reading_error,omitempty"`
	// MidEpisode tells that the log's one finding is that it seems to start in mid-episode.
	MidEpisode bool `json:"mid_episode,omitempty"`
	// CutShort tells that the last line is, and was left out.
	CutShort bool `json:"cut_short,omitempty"`
	// TooStill tells that the robot hardly moves.
	TooStill bool `json:"too_still"`
	// Unseen lists, for a clean log, the kinds of fault that would not show in it.
	Unseen []string `json:"cannot_show"`
	Notes  []string `json:"notes"`
	// Symptoms are the robot's, whatever its controller did.
	Symptoms []health.Symptom `json:"symptoms"`
	// Findings has one for each kind of fault, and one of the kind "mismatch" for each term that is left.
	Findings finding.List `json:"-"`
	// Followed is the contract with the faults, or nil if no contract can state them.
	Followed *pb.Contract `json:"-"`
}

// firstWindow is how many ticks from the first mismatch on are searched, before an answer is tried on them all.
// Behind a network each tick takes longer, and shows an error in every output.
const firstWindow, firstWindowBehindNetwork = 150, 30

func (s *search) window() int {
	if s.network != nil {
		return firstWindowBehindNetwork
	}
	return firstWindow
}

// Trace explains a log. An error means that it could not be read.
func Trace(controller *lower.Controller, reader *trace.Reader, options Options) (*Answer, error) {
	l, err := readLog(reader, controller, options)
	if err != nil {
		return nil, err
	}
	// Guards take as long to build as the rest, and do nothing to a log that lacks them.
	if !l.header.Guards {
		unguard := faults.Change{Edit: func(c *pb.Contract) { c.Deployment.Guards = nil }}
		if bare, ok := (faults.Fault{Controller: controller}).With(unguard); ok {
			controller = bare.Controller
		}
	}
	if controller, err = replay.AsRecorded(controller, l.header); err != nil {
		return nil, err
	}
	const replays, shortest = 300, 1000
	s := &search{log: l, options: options, stated: controller.Contract, budget: replays * max(len(l.ticks), shortest)}
	stated := faults.Fault{Controller: controller}
	s.asStated = stated
	if options.OwnNetwork != nil && !l.has("inputs") {
		// The replay says why, if the network cannot be run.
		s.network, _ = options.OwnNetwork()
	}
	rate, err := s.findRate(controller)
	if err != nil {
		return nil, err
	}
	whole := s.compare(stated, len(l.ticks))
	if err := (&replay.Report{Misfit: whole.misfit}).Lack(); err != nil {
		return nil, err
	}
	images := contract.ByName(controller.Contract.Images)
	s.withoutPictures = !slices.ContainsFunc(whole.wrongGroups(), func(g *group) bool { return images[g.name] != nil })
	whole = s.tryDeviations(stated, whole)
	var hypotheses []*hypothesis
	var left *outcome
	if s.hasReadings && whole.cost > 0 && whole.misfit == nil {
		hypotheses, left = s.explainAmongReadings(whole)
	} else {
		hypotheses, left = s.explainFromAnyStart(stated, whole)
	}
	if left.cost > 0 {
		if others, nothing := s.explainWithFedBackOutputs(); others != nil {
			hypotheses, left = others, nothing
		}
	}
	return s.answer(hypotheses, left, rate), nil
}

// explainFromAnyStart is explain, for a log that may start in mid-episode.
func (s *search) explainFromAnyStart(stated faults.Fault, whole *outcome) ([]*hypothesis, *outcome) {
	if whole.cost > 0 && s.ticks[0].Value("reset") == false {
		s.isPartial = true
		whole = s.compare(stated, len(s.ticks))
	}
	if s.isPartial || s.startsAtZero() {
		return s.explain(stated, whole, MaxCauses)
	}
	// A log that does not say where it starts may start in mid-episode, unless one fault explains it as it is.
	if hypotheses, left := s.explain(stated, whole, 1); left.cost == 0 {
		return hypotheses, left
	}
	s.isPartial = true
	if partial := s.compare(stated, len(s.ticks)); s.network == nil || !partial.isHollow() {
		if hypotheses, left := s.explain(stated, partial, MaxCauses); left.cost == 0 {
			return hypotheses, left
		}
	}
	s.isPartial = false
	s.work = s.budget / 2
	return s.explain(stated, whole, MaxCauses)
}

// tryDeviations has the search tolerate replay's deviations, which is slow, only if they account for much of what is
// wrong with a term.
func (s *search) tryDeviations(stated faults.Fault, without *outcome) *outcome {
	mayDeviate := stated.Controller.ClockRoundings() != nil || s.stated.Reference != nil
	if without.cost == 0 || without.misfit != nil || !mayDeviate {
		return without
	}
	s.withDeviations = true
	with := s.compare(stated, len(s.ticks))
	for _, g := range without.wrongGroups() {
		if at := slices.IndexFunc(with.groups, g.sameAs); at >= 0 && 2*with.groups[at].wrong < g.wrong {
			return with
		}
	}
	s.withDeviations = false
	return without
}

// startsAtZero reports whether the log says that it starts with its episode.
func (l *log) startsAtZero() bool {
	first, _ := l.ticks[0].Numbers("t")
	return l.ticks[0].Value("reset") == true && (len(first) != 1 || first[0] == 0)
}

// explain searches the ticks up to a little past the first mismatch, and more of them if the answer fails later.
// It gives the hypotheses that fit, or the best part of one, and how the first compares with the whole log.
func (s *search) explain(stated faults.Fault, whole *outcome, mostKinds int) ([]*hypothesis, *outcome) {
	best, left := &hypothesis{Fault: stated, outcome: whole}, whole
	for s.length = 0; left.cost > 0 && s.length < len(s.ticks) && s.work < s.budget; {
		s.length = min(len(s.ticks), max(2*s.length, firstWrong(left.groups)+s.window()))
		solved := s.carryOn(best)
		var partial *hypothesis
		if solved == nil {
			solved, partial = s.solve(&hypothesis{Fault: stated, outcome: s.compare(stated, s.length)}, mostKinds)
		}
		if solved == nil {
			return []*hypothesis{partial}, s.compare(partial.Fault, len(s.ticks))
		}
		best, left = solved[0], s.compare(solved[0].Fault, len(s.ticks))
		confirmed := slices.DeleteFunc(slices.Clone(solved), func(h *hypothesis) bool {
			if h == best {
				return left.cost > 0
			}
			return s.compare(h.Fault, len(s.ticks)).cost > 0
		})
		if len(confirmed) > 0 {
			return confirmed, s.compare(confirmed[0].Fault, len(s.ticks))
		}
	}
	return []*hypothesis{best}, left
}

// carryOn completes an answer to fewer ticks, which may have shown a fault in only some of its places. Behind a
// network, that is far quicker than starting again. It gives nil if it fails.
func (s *search) carryOn(h *hypothesis) []*hypothesis {
	if s.network == nil || h.steps == nil {
		return nil
	}
	h = s.complete(&hypothesis{h.Fault, s.compare(h.Fault, s.length), h.steps}, nil)
	if h.cost > 0 {
		return nil
	}
	return []*hypothesis{h}
}

func (s *search) answer(hypotheses []*hypothesis, left *outcome, rate *finding.Finding) *Answer {
	best := hypotheses[0]
	a := &Answer{
		Ticks:     len(s.ticks) - left.skipped,
		Total:     s.total,
		Explained: left.cost == 0,
		TooStill:  s.isStill(),
		Unseen:    []string{},
	}
	changes, judged := s.gainsFromTorque(best.Controller.Contract)
	if changes != nil {
		change := s.otherGains(best.Controller.Contract, changes, "the torques")
		// Gains that miss the joint map are a consequence of a loop that has none.
		if change.fix == gainsByName && slices.Contains(best.kinds(), finding.JointOrder) {
			change.Kind, change.Description, change.fix = finding.JointOrder, "the gains are out of order too", ""
		}
		fault, stated := best.With(change.Change)
		steps := append(slices.Clip(best.steps), step{change, &outcome{}, &outcome{}})
		best = &hypothesis{fault, best.outcome, steps}
		best.InProgram = best.InProgram || !stated
	} else if s.ticks[0].Has("torque") && judged == 0 {
		s.note("the torques follow no motor's law of the recorded targets, positions and velocities, " +
			"so the gains were not judged")
	}
	a.Findings = s.causes(best, hypotheses[1:], changes, rate)
	if !a.Explained {
		a.Findings = append(a.Findings, s.leftovers(left)...)
	}
	if !a.Explained && s.network != nil {
		s.note("record the network's inputs too, and each wrong value can be traced to its source")
	}
	if !a.Explained && s.header.Guards && s.header.TorqueLimit == nil {
		s.note(`if the guards limited the torque, the log's header needs "torque_limit": true`)
	}
	s.applyVerdict(a, left, judged > 0)
	if others := slices.Concat(s.checkNetworks(a), s.checkClip(a, left)); others != nil {
		a.MidEpisode = false
		a.Findings = append(a.Findings, others...)
		best.InProgram = true // no contract states these
	}
	a.Symptoms = append([]health.Symptom{}, s.health.Symptoms()...)
	if a.Findings == nil && !s.options.WithoutUnseen && a.ReadingError == 0 {
		a.Unseen = s.unseen(best, left.chosen, judged > 0)
	}
	a.Notes = append([]string{}, s.notes...)
	if !best.InProgram && a.Explained {
		a.Followed = best.Controller.Contract
	}
	return a
}
