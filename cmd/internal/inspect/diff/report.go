package diff

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/language/load"
)

// Report is a whole comparison.
type Report struct {
	Findings    finding.List `json:"-"`
	NotCompared []Gap        `json:"not_compared"`
	// A fingerprint is empty unless that side is a whole contract.
	OldFingerprint string `json:"old_fingerprint,omitempty"`
	NewFingerprint string `json:"new_fingerprint,omitempty"`
	// WeightsDiffer is nil unless both sides are models. It covers the graph too.
	WeightsDiffer *bool             `json:"weights_differ,omitempty"`
	OldNotes      map[string]string `json:"old_notes,omitempty"`
	NewNotes      map[string]string `json:"new_notes,omitempty"`
	// Tables are further parts of the text, which the caller adds.
	Tables []Table `json:"-"`

	// noNote stands for a note that the old or the new side lacks.
	noNote [2]string
	// verdicts are the sentences that end the text.
	verdicts []string
}

// NewReport compares two files. An error means that one could not be read to its end.
func NewReport(older, newer *Source) (*Report, error) {
	r := &Report{NotCompared: []Gap{}, OldNotes: older.Notes, NewNotes: newer.Notes}
	r.noNote = [2]string{older.noNote(), newer.noNote()}
	if older.IsWhole() {
		r.OldFingerprint = contract.Fingerprint(older.Contract.Contract)
	}
	if newer.IsWhole() {
		r.NewFingerprint = contract.Fingerprint(newer.Contract.Contract)
	}
	gaps := mergeGaps(older.missingContract(), newer.missingContract())
	if gaps == nil {
		r.Findings, gaps = compare(older, newer)
	}
	r.NotCompared = append(r.NotCompared, gaps...)
	r.judgeContracts(older)

	models := &modelDiffer{old: older, new: newer}
	if err := models.compare(); err != nil {
		return nil, err
	}
	r.Findings = append(r.Findings, models.findings...)
	r.NotCompared = append(r.NotCompared, models.gaps...)
	slices.SortStableFunc(r.Findings, func(a, b *finding.Finding) int { return graverFirst(a.Class, b.Class) })
	if r.verdicts == nil && len(r.Findings) == 0 {
		r.verdicts = []string{nothingFound}
	}
	r.judgeWeights(older, newer)
	if slices.ContainsFunc(r.NotCompared, Gap.mayHideChange) {
		r.verdicts = append(r.verdicts, "One side leaves out what the other states, and that may hide a change of behavior.")
	}
	return r, nil
}

func (s *Source) noNote() string {
	if s.weightsHash() == "" {
		return "(no model)"
	}
	return "-"
}

func (s *Source) missingContract() []Gap {
	if s.Contract != nil {
		return nil
	}
	return []Gap{{What: "the contract, as " + s.WhyNoContract}}
}

const nothingFound = "No difference was found in what could be compared."

// judgeContracts sums up the findings and the gaps so far, unless a side has no fingerprint.
func (r *Report) judgeContracts(older *Source) {
	say := func(format string, args ...any) { r.verdicts = append(r.verdicts, fmt.Sprintf(format, args...)) }
	isFelt := func(f *finding.Finding) bool { return AtLeast(f.Class, Callers) }
	isKnown := len(r.NotCompared) == 0
	switch {
	case older.holdsOnly(load.DeploymentSection) && len(r.Findings) == 0:
		say("The deployment files mean the same.")
	case r.OldFingerprint == "" || r.NewFingerprint == "":
	case r.OldFingerprint != r.NewFingerprint:
		say("The policy's fingerprint changes from %.8s to %.8s.", r.OldFingerprint, r.NewFingerprint)
		if !slices.ContainsFunc(r.Findings, isFelt) && !slices.ContainsFunc(r.NotCompared, Gap.mayHideChange) {
			say("The network cannot feel that, so a stamped model can be stamped again with the new contract.")
		}
	case len(r.Findings) == 0 && isKnown:
		say("The contracts mean the same.")
	case isKnown:
		say("The policy is the same.")
	case len(r.Findings) == 0:
		say("The contracts have the same fingerprints.")
	default:
		say("The policy's fingerprint does not change.")
	}
}

func (r *Report) judgeWeights(older, newer *Source) {
	if older.weightsHash() == "" || newer.weightsHash() == "" {
		return
	}
	r.WeightsDiffer = new(older.weightsHash() != newer.weightsHash())
	switch {
	case !older.hasFormatOf(newer):
		r.verdicts = append(r.verdicts, "The weights may differ.")
	case *r.WeightsDiffer:
		r.verdicts = append(r.verdicts, "The weights or the graph differ.")
	default:
		r.verdicts = append(r.verdicts, "The weights are the same.")
	}
}

// Fails reports whether the comparison fails a check for a class. What may hide a change counts as one of behavior.
func (r *Report) Fails(failOn string) bool {
	if slices.ContainsFunc(r.NotCompared, Gap.mayHideChange) && Fails(Behavior, failOn) {
		return true
	}
	return slices.ContainsFunc(r.Findings, func(f *finding.Finding) bool { return Fails(f.Class, failOn) })
}

// Omit lists something that a trace gave no way to compare.
func (r *Report) Omit(what string) {
	r.NotCompared = append(r.NotCompared, Gap{What: what, UnknownIn: OnTrace, isMild: true})
}
