package explain

import (
	"slices"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// explainWithFedBackOutputs is for a log without outputs that the search has failed on. Outputs that were recovered
// from faulty targets are not the loop's, so it takes them from the next tick's fed-back action. It gives nil unless
// that explains the log in full.
func (s *search) explainWithFedBackOutputs() ([]*hypothesis, *outcome) {
	if s.has("outputs") || !s.has("inputs") || s.hasModel {
		return nil, nil
	}
	input, places, name := fedBackPlaces(s.asStated.Controller)
	if places == nil {
		return nil, nil
	}
	recorded := s.ticks
	// The last tick of an episode has no next one to show its outputs.
	s.ticks = lists.Map(recorded, func(tick *trace.Tick) *trace.Tick { return tick.With("target", nil) })
	for i, next := range recorded[1:] {
		if values, _ := next.Numbers("inputs", input); !next.Reset && len(values) > slices.Max(places) {
			action := lists.Map(places, func(place int) any { return values[place] })
			s.ticks[i] = recorded[i].With("outputs", map[string]any{s.stated.Action.Output: action})
		}
	}
	s.halfUnit["outputs"], s.work = s.halfUnit["inputs"], s.budget/2
	hypotheses, left := s.explain(s.asStated, s.compare(s.asStated, len(s.ticks)), MaxCauses)
	if left.cost > 0 {
		s.ticks = recorded
		return nil, nil
	}
	s.note("the log has no outputs, so they were taken from the next tick's %s", name)
	return hypotheses, left
}

// fedBackPlaces finds the last tick's whole output among the inputs, as the network gave it, and names that term.
func fedBackPlaces(controller *lower.Controller) (input string, places []int, term string) {
	c := controller.Contract
	if len(c.Outputs) != 1 {
		return "", nil, ""
	}
	for _, layout := range controller.Inputs {
		for _, block := range layout.Blocks {
			isLast := block.Feedback.GetStage() == pb.Feedback_RAW && block.Feedback.GetAge() == 1 && block.Age == 0
			isPlain := block.Formula == "previous_action" && block.Scale == nil && block.Clip == nil
			isWhole := block.Width == contract.Size(c.Outputs[0].Shape)
			if isLast && isPlain && isWhole && slices.Equal(block.Labels, contract.Names(c.Action.Joints)) {
				return layout.Name, ir.Span(block.Offset, block.Offset+block.Width), block.Name
			}
		}
	}
	return "", nil, ""
}
