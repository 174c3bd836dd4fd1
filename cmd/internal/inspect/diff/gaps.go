package diff

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/language/load"
)

// Gap is something that was not compared.
type Gap struct {
	What  string `json:"what"`
	Field string `json:"field,omitempty"`
	// UnknownIn is InOld, InNew, InBoth or OnTrace.
	UnknownIn string `json:"unknown_in"`
	// isMild tells that no value of it would make the robot move differently.
	isMild bool
}

// The sides that may not know something.
const (
	InOld  = "old"
	InNew  = "new"
	InBoth = "both"
	// OnTrace is for what running both on a trace did not show.
	OnTrace = "trace"
)

// mayHideChange reports whether one side states something that moves the robot, and the other may have it otherwise.
func (g Gap) mayHideChange() bool { return !g.isMild && g.UnknownIn != InBoth }

// mergeGaps lists those of two sides, and once what they share.
func mergeGaps(older, newer []Gap) (all []Gap) {
	key := func(g Gap) string { return g.What + "\n" + g.Field }
	for _, same := range groupBy(slices.Concat(gapsIn(InOld, older), gapsIn(InNew, newer)), key) {
		gap := same[0]
		if gap.UnknownIn != same[len(same)-1].UnknownIn {
			gap.UnknownIn = InBoth
		}
		all = append(all, gap)
	}
	return all
}

func gapsIn(side string, gaps []Gap) []Gap {
	for i := range gaps {
		gaps[i].UnknownIn = side
	}
	return gaps
}

func (d *differ) listGaps() {
	if d.eitherHoldsOnly(load.DeploymentSection) {
		return
	}
	robotsAlone := d.eitherHoldsOnly(load.RobotSection)
	d.gaps = mergeGaps(d.old.gaps(robotsAlone), d.new.gaps(robotsAlone))
}

// gaps lists what a side leaves unknown, of all or of its robot alone.
func (s *side) gaps(robotAlone bool) (gaps []Gap) {
	for _, hole := range s.holes {
		// Each of these became "unknown", and the tuned rate says nothing without the control rate.
		isListed := strings.HasPrefix(hole.Field, "actuators.") || strings.HasSuffix(hole.Field, ".limits") ||
			hole.Field == "time.tuned_hz"
		if !isListed && (!robotAlone || strings.HasPrefix(hole.Field, "robot.")) {
			gaps = append(gaps, gapOf(hole))
		}
	}
	for _, number := range jointNumbers {
		var joints []string
		for _, joint := range s.Robot.Joints {
			if number.isUnknown(joint) {
				joints = append(joints, joint.Name)
			}
		}
		// In a whole contract, a value that only one side knows is a finding.
		gap := Gap{What: number.what, Field: number.field, isMild: number.isMild || !s.isPartial}
		if len(joints) < len(s.Robot.Joints) {
			gap.What += " of " + few(joints)
		}
		if joints != nil && (!robotAlone || number.isMild) {
			gaps = append(gaps, gap)
		}
	}
	return append(gaps, s.absentSections(robotAlone)...)
}

func (s *side) absentSections(robotAlone bool) (gaps []Gap) {
	if s.isPartial && s.Robot.Bodies == nil && len(s.Robot.Joints) > 0 && !s.asks("robot.bodies") {
		gaps = append(gaps, Gap{What: "the robot's bodies", Field: "robot.bodies", isMild: true})
	}
	if s.section == load.RobotSection {
		gaps = append(gaps, Gap{What: "all but the robot", isMild: true})
	} else if s.isConfig && !robotAlone {
		gaps = append(gaps, Gap{What: "the set-up and the training settings that the config has no place for", isMild: true})
	}
	return gaps
}

func gapOf(hole *finding.Finding) Gap {
	q := questions[hole.Field]
	gap := Gap{What: q.what, Field: hole.Field, isMild: q.isMild}
	// A question starts with what is missing, and goes on with what to do.
	reason, _, hasReason := strings.Cut(hole.Message, ": ")
	if !hasReason || strings.HasPrefix(reason, "write ") {
		reason = ""
	}
	if unit := unitOf(hole.Field); gap.What == "" {
		gap.What = strings.TrimSuffix(unit+": "+reason, ": ")
		gap.Field = unit
	}
	gap.isMild = gap.isMild || strings.HasPrefix(gap.Field, "training.") || strings.HasPrefix(gap.Field, "deployment")
	return gap
}

// unmatchedTerms lists terms that may or may not be among those that a side does not describe.
func (d *differ) unmatchedTerms(side string, names []string) {
	if names != nil {
		d.gaps = append(d.gaps, Gap{What: "whether it has the other side's terms " + few(names), UnknownIn: side})
	}
}
