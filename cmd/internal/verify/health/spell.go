package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/verify/state"
)

// sign is something that is wrong in one window.
type sign struct {
	// joint is "" if it is of the whole robot.
	joint string
	// severity ranks the signs of one check.
	severity     float64
	text, advice string
	// from and to are the first and the last state that show it.
	from, to moment
}

type moment struct {
	tick    int
	seconds float64
}

func momentOf(s *state.State) moment { return moment{s.Tick, s.Seconds} }

// during gives the sign, as some states show it.
func (s sign) during(states []*state.State) []sign {
	s.from, s.to = momentOf(states[0]), momentOf(states[len(states)-1])
	return []sign{s}
}

// pause is for how many seconds a check must find nothing before its spell is over.
const pause = 2

// spell has the worst sign of each joint, over windows that follow each other. Its signs are never changed in place.
type spell struct {
	signs    []sign
	from, to moment
}

func (s spell) length() float64 { return s.to.seconds - s.from.seconds }

func (s spell) with(next sign) spell {
	if s.signs == nil || next.from.tick < s.from.tick {
		s.from = next.from
	}
	if next.to.tick >= s.to.tick {
		s.to = next.to
	}
	at := slices.IndexFunc(s.signs, func(known sign) bool { return known.joint == next.joint })
	if at < 0 {
		s.signs = append(slices.Clip(s.signs), next)
	} else if next.severity > s.signs[at].severity {
		s.signs = slices.Clone(s.signs)
		s.signs[at] = next
	}
	return s
}

func (s spell) symptom(kind Kind) Symptom {
	const mostNamed = 3
	signs := slices.Clone(s.signs)
	slices.SortStableFunc(signs, func(a, b sign) int { return cmp.Compare(b.severity, a.severity) })
	joints := []string{}
	for _, one := range signs {
		if one.joint != "" {
			joints = append(joints, one.joint)
		}
	}
	message := fmt.Sprintf("from %.2f s to %.2f s, %s", s.from.seconds, s.to.seconds, signs[0].text)
	if len(joints) > 1 {
		named := joints[1:min(len(joints), mostNamed)]
		message += "; also affected: " + strings.Join(named, ", ")
	}
	if len(joints) > mostNamed {
		message += fmt.Sprintf(" and %d more", len(joints)-mostNamed)
	}
	return Symptom{
		Kind:    kind,
		Joints:  joints,
		Tick:    s.from.tick,
		Seconds: s.from.seconds,
		Message: message,
		Advice:  signs[0].advice,
	}
}

// spells keeps those of one check that may yet be reported.
type spells struct {
	current, longest spell
	// cause is the one that led up to the first event, if any did.
	cause spell
}

func (s *spells) add(signs []sign) {
	for _, next := range signs {
		if next.from.seconds-s.current.to.seconds > pause {
			s.current = spell{}
		}
		s.current = s.current.with(next)
	}
	if s.longest.signs == nil || s.current.length() >= s.longest.length() {
		s.longest = s.current
	}
}

// settle is told the time of the first event.
func (s *spells) settle(seconds float64) {
	if seconds-s.current.to.seconds <= pause {
		s.cause = s.current
	}
}

func (s *spells) chosen() spell {
	if s.cause.signs != nil {
		return s.cause
	}
	return s.longest
}
