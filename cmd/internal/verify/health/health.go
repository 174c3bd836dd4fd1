// Package health says what is wrong with the robot in a trace, whatever its controller did.
//
// It reads one tick at a time, in bounded memory. An event is a fall or a stop. Between events, while the robot has
// its balance, each check looks at a window of the last half second and gives a sign for each thing that is wrong in
// it. Signs that follow each other make a spell, and the spell that matters most becomes the check's symptom.
//
// A wrong cause is worse than none, so every threshold is far from what a healthy robot does.
package health

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/state"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Kind names a symptom for programs.
type Kind string

// The kinds of symptom. The first two are events.
const (
	Fall         Kind = "fall"
	Stop         Kind = "stop"
	Chatter      Kind = "chatter"
	Saturation   Kind = "saturation"
	Latency      Kind = "latency"
	NotFollowing Kind = "not-following"
)

// IsEvent tells what happened to the robot from what may have caused that.
func (k Kind) IsEvent() bool { return k == Fall || k == Stop }

// Symptom is one thing that is wrong.
type Symptom struct {
	Kind Kind `json:"kind"`
	// Joints has the worst first.
	Joints []string `json:"joints"`
	// Tick and Seconds say when it began, from the trace's first tick.
	Tick    int     `json:"tick"`
	Seconds float64 `json:"seconds"`
	// Message and Advice hold users' text, such as joints' names, as it is.
	Message string `json:"message"`
	Advice  string `json:"advice"`
	// Brief is an event in a few words, such as "fell forward at 1.12 s".
	Brief string `json:"-"`
}

// Meter judges one trace.
type Meter struct {
	contract *pb.Contract
	reader   *state.Reader
	balance  *balance
	window   window
	// isMadeUp tells that the ticks are test vectors, which no robot made.
	isMadeUp  bool
	hasJudged bool
	// spells has an entry for each of checks.
	spells [len(checks)]spells

	falls, stops events
	// wasStopped is of the last tick. wasLetGo tells that the robot had its balance when that stop began.
	wasStopped, wasLetGo bool
}

// New returns a meter that has seen no tick.
func New(c *pb.Contract, header trace.Header) *Meter {
	return &Meter{
		contract: c,
		reader:   state.NewReader(c, header),
		balance:  newBalance(c),
		window:   newWindow(c, header),
		isMadeUp: strings.HasPrefix(header.Source, trace.VectorsSource),
	}
}

// Add takes the next tick. A value that is missing or malformed is not judged.
func (m *Meter) Add(tick *trace.Tick) {
	s, _ := m.reader.Read(tick)
	m.Take(s)
}

// Take is Add for a caller that has read the tick already. It gives the robot's posture on that tick.
func (m *Meter) Take(s *state.State) Posture {
	if s.Reset || s.Dropped > 0 {
		m.endStretch()
	}
	if s.Reset {
		m.endEpisode()
	}
	if m.isMadeUp {
		return m.balance.measure(s)
	}
	posture, fall := m.balance.take(s)
	isStopped := s.Stop != ""
	// What a robot does as it topples, or once it lies on the floor, is no cause.
	if isStopped || !m.balance.isSteady() {
		m.endStretch()
	} else if m.window.add(s) {
		m.judge()
	}
	m.noteFall(fall)
	if isStopped && !m.wasStopped {
		m.noteStop(s)
	}
	m.wasStopped = isStopped
	return posture
}

func (m *Meter) endStretch() {
	if m.window.hasRest() {
		m.judge()
	}
	m.window.states, m.window.unjudged = nil, 0
}

func (m *Meter) endEpisode() {
	m.noteFall(m.balance.end())
	m.balance.episode = episode{}
}

func (m *Meter) judge() {
	m.window.unjudged = 0
	m.hasJudged = true
	for i, signs := range m.window.signs() {
		m.spells[i].add(signs)
	}
}

// WhyNoFallShows says what keeps the ticks so far from showing a fall, or is "" if nothing does.
func (m *Meter) WhyNoFallShows() string {
	switch b := m.balance; {
	case b.robot.FixedBase || b.sawItStand:
		return ""
	case b.sawTilt:
		return "the robot never stands in it"
	case m.isMadeUp:
		return "it holds test vectors"
	case b.sawOrientation:
		return "it lacks " + contract.RefAnchorQuat + ", or the joints that lead to the anchor"
	}
	return "it lacks " + contract.RootQuat + `, or "quat" in its header`
}

// WhyOnlyTiltShows says what kept the height of a robot that stood from being judged, or is "" if nothing did.
func (m *Meter) WhyOnlyTiltShows() string {
	switch b := m.balance; {
	case b.sawShare || !b.sawItStand:
		return ""
	case b.mayCrouch && !b.isTracker:
		return "the policy may be told to crouch"
	case b.sawPosition || b.sawStature:
		return "the log does not show how high the robot should stand"
	case b.body.hasLegs:
		return "the log lacks both " + contract.RootPos + " and some of " + contract.JointPos
	}
	return "the log lacks " + contract.RootPos + ", and the contract lacks the bodies of the legs"
}

// HasJudged reports whether the robot has run, and had its balance, for long enough to look for a cause.
func (m *Meter) HasJudged() bool { return m.hasJudged }

// End judges the last ticks, so that Events has a fall in which the trace ends.
func (m *Meter) End() {
	m.endStretch()
	m.endEpisode()
}

// Events gives the falls and the stops that are certain so far, up to MostEvents of each.
func (m *Meter) Events() (falls, stops []Symptom) { return m.falls.first, m.stops.first }

// Symptoms gives at most one of each kind, with causes before their consequences. More ticks may follow.
func (m *Meter) Symptoms() []Symptom {
	// The ticks so far are judged as if they were all, on a copy.
	ended, balance := *m, *m.balance
	ended.balance = &balance
	ended.End()

	happened := slices.Concat(ended.stops.summary(), ended.falls.summary())
	order := map[Kind]float64{}
	for _, event := range happened {
		order[event.Kind] = event.Seconds
	}
	symptoms := []Symptom{}
	for i, check := range checks {
		chosen := ended.spells[i].chosen()
		if chosen.signs == nil {
			continue
		}
		cause := chosen.symptom(check.kind)
		symptoms = append(symptoms, cause)
		order[cause.Kind] = cause.Seconds + check.yields
		for at, event := range happened {
			if cause.Seconds <= event.Seconds {
				order[cause.Kind] = min(order[cause.Kind], event.Seconds)
			}
			if event.Advice == fallAdvice && ended.spells[i].cause.signs != nil {
				happened[at].Advice = "start with the first symptom that led up to it"
			}
		}
	}
	symptoms = append(symptoms, happened...)
	slices.SortStableFunc(symptoms, func(a, b Symptom) int { return cmp.Compare(order[a.Kind], order[b.Kind]) })
	return symptoms
}
