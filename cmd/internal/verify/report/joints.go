package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/cmd/internal/verify/health"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// jointPlots is the part of the page about one joint.
type jointPlots struct {
	Name string
	// Symptoms has the kinds that name it, and Strain says how hard it worked.
	Symptoms []health.Kind
	Strain   string
	Plots    []*plot

	// rank is its first place among the joints of a run's symptoms. load and gap are its worst in any run.
	rank      int
	load, gap float64
}

const symptomMark = "symptom"

// joints gives the worst first.
func (r *Report) joints() (all []*jointPlots) {
	for i, joint := range r.contract.Robot.Joints {
		j := &jointPlots{Name: joint.Name, Plots: r.plotJoint(i, joint), rank: math.MaxInt}
		j.noteStrain(r.Runs, i, joint)
		for at, run := range r.Runs {
			j.noteSymptoms(at, run.Verdict.Symptoms)
		}
		if j.Plots != nil {
			all = append(all, j)
		}
	}
	slices.SortStableFunc(all, func(a, b *jointPlots) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(b.load, a.load), cmp.Compare(b.gap, a.gap))
	})
	return all
}

func (r *Report) plotJoint(i int, joint *pb.Joint) []*plot {
	sources := func(curve jointCurve, isControlled bool) []source {
		own := source{measuredStyle, curve.of(i), 1}
		if isControlled {
			return []source{{targetStyle, wanted.of(i), 1}, own}
		}
		return []source{own}
	}
	low, high := contract.Bounds(joint.Limits)
	positionUnit, torqueUnit := health.Units(joint)
	var efforts []float64
	if joint.Effort != nil {
		efforts = []float64{-joint.GetEffort(), joint.GetEffort()}
	}
	return slices.Concat(
		r.newPlot("Position", positionUnit, []float64{low, high}, sources(measured, joint.Mode == pb.Joint_POSITION)...),
		r.newPlot("Torque", torqueUnit, efforts, sources(torque, joint.Mode == pb.Joint_TORQUE)...),
		r.newPlot("Velocity", positionUnit+"/s", nil, sources(speed, joint.Mode == pb.Joint_VELOCITY)...),
	)
}

func (j *jointPlots) noteStrain(runs []*Column, i int, joint *pb.Joint) {
	peak := 0.0
	for _, run := range runs {
		strain := &run.course.strains[i]
		if strain.gap.count > 0 {
			j.gap = max(j.gap, strain.gap.rms())
		}
		if strain.torque.count > 0 && joint.GetEffort() > 0 {
			j.load = max(j.load, strain.torque.rms()/joint.GetEffort())
			peak = max(peak, strain.torque.peak()/joint.GetEffort())
		}
	}
	positionUnit, torqueUnit := health.Units(joint)
	switch {
	case peak > 0:
		j.Strain = fmt.Sprintf("torque %.0f%% RMS and %.0f%% at its peak, of a limit of %s %s",
			percent*j.load, percent*peak, number(joint.GetEffort()), torqueUnit)
	case j.gap > 0:
		j.Strain = fmt.Sprintf("%.2g %s RMS from its target", j.gap, positionUnit)
	}
	if j.Strain != "" && len(runs) > 1 {
		j.Strain = "at worst, " + j.Strain
	}
}

func (j *jointPlots) noteSymptoms(run int, symptoms []health.Symptom) {
	before := 0
	for _, symptom := range symptoms {
		at := slices.Index(symptom.Joints, j.Name)
		if at >= 0 {
			j.rank = min(j.rank, before+at)
		}
		if at >= 0 && !slices.Contains(j.Symptoms, symptom.Kind) {
			j.Symptoms = append(j.Symptoms, symptom.Kind)
		}
		if at >= 0 && !symptom.Kind.IsEvent() {
			for _, p := range j.Plots {
				p.Panels[run].Marks = append(p.Panels[run].Marks, mark{symptomMark, symptom.Seconds})
			}
		}
		before += len(symptom.Joints)
	}
}
