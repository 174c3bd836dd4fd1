package explain_test

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/verify/explain"
	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/testkit"
)

// lines is a trace as JSON: the header, and then the ticks.
type lines []map[string]any

func parse(t testing.TB, text string) (all lines) {
	for line := range strings.Lines(text) {
		all = append(all, nil)
		testkit.Must(t, json.Unmarshal([]byte(line), &all[len(all)-1]))
	}
	return all
}

func (l lines) String() string {
	var text strings.Builder
	for _, line := range l {
		_ = json.NewEncoder(&text).Encode(line)
	}
	return text.String()
}

func recording(t testing.TB, path ...string) string {
	return testkit.ReadFile(t, testkit.Shared(t, path...))
}

func reader(t testing.TB, text string) *trace.Reader {
	ticks, err := trace.NewReader(strings.NewReader(text), "run.jsonl")
	testkit.Must(t, err)
	return ticks
}

func explained(t testing.TB, controller *lower.Controller, text string) *explain.Answer {
	t.Helper()
	answer, err := explain.Trace(controller, reader(t, text), explain.Defaults())
	testkit.Must(t, err)
	return answer
}

func kindsOf(answer *explain.Answer) []string {
	kinds := []string{}
	for _, f := range answer.Findings {
		kinds = append(kinds, string(f.Kind))
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

// loggedBy gives a recording with the inputs and commands of another controller, and how far those are from the
// recorded ones.
func loggedBy(t testing.TB, controller *lower.Controller, text string) (_ lines, apart float64) {
	log, ticks, options := parse(t, text), reader(t, text), replay.Defaults()
	log[0]["dt"] = contract.Float(contract.Dt(controller.Contract))
	if ticks.Header.Dt != log[0]["dt"] {
		ticks.Header.Dt, apart = log[0]["dt"].(float64), 1
	}
	// A tolerated deviation would lack a fault that is in the program alone, and give the recorded values back.
	options.WithoutDeviations = true
	options.Collect = func(s replay.Pair) {
		line, values := log[s.Tick.Index+1], slices.Clone(s.Computed)
		for i := range max(len(values), len(s.Recorded)) {
			if i >= len(values) || i >= len(s.Recorded) {
				apart = 1
			} else if gap := math.Abs(values[i] - s.Recorded[i]); gap > apart {
				apart = gap
			}
		}
		if inputs, _ := line["inputs"].(map[string]any); s.IsInput && inputs[s.Name] != nil {
			inputs[s.Name] = values
		} else if s.IsInput {
			line[trace.SamplesKey].(map[string]any)[s.Name] = values
		} else {
			line[s.Name] = values
		}
	}
	if report, err := replay.Run(controller, ticks.Header, ticks.Next, options); err != nil || report.Misfit != nil {
		return nil, 0
	}
	return log, apart
}

func eachNumber(value any, change func(float64) float64) any {
	switch value := value.(type) {
	case float64:
		return change(value)
	case []float64:
		return lists.Map(value, change)
	case []any:
		return lists.Map(value, func(item any) any { return eachNumber(item, change) })
	case map[string]any:
		for key := range value {
			value[key] = eachNumber(value[key], change)
		}
	}
	return value
}

func (l lines) rounded(decimals int) lines {
	for _, line := range l[1:] {
		eachNumber(line, func(v float64) float64 { return math.Round(v*math.Pow10(decimals)) / math.Pow10(decimals) })
	}
	return l
}

func (l lines) without(key string) lines {
	for _, line := range l[1:] {
		delete(line, key)
	}
	return l
}
