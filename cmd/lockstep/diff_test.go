package main

import (
	"encoding/json"
	"math"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/verify/impact"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
	"github.com/lockstep/lockstep/internal/testkit"
)

func measured(t *testing.T, args ...string) *impact.Result {
	t.Helper()
	output, _ := exec.Command("lockstep", append([]string{"diff", "--json"}, args...)...).Output()
	var result struct{ Trace *impact.Result }
	if json.Unmarshal(output, &result) != nil || result.Trace == nil {
		t.Fatalf("%s gives no figures: %s", args, output)
	}
	return result.Trace
}

func variantOf(t *testing.T, ready, change string) string {
	return testkit.WriteFile(t, "variant.cue", "extends: \"lockstep.cue/contract/"+ready+".cue\"\ncontract: "+change)
}

func TestADoubledScaleMovesEachTargetByItsDistanceFromTheDefaultPose(t *testing.T) {
	base, run := testkit.Path("contracts", "unitree_lab_g1.cue"), testkit.Shared(t, "peers", "unitree_lab_g1", "trace.jsonl")
	renamed := measured(t, base, variantOf(t, "unitree_lab_g1", `inputs: obs: terms: joint_vel: name: "dq"`), "--trace", run)
	if renamed.Ticks != 60 || renamed.Target.Largest != 0 || renamed.Torque.Largest != 0 {
		t.Errorf("a renamed term gives %v", renamed.Rows())
	}

	// This uses the targets that Unitree's controller recorded, which diff does not read.
	joints := contract.ByName(testkit.Load(t, base).Contract.Robot.Joints)
	var header struct{ Joints []string }
	var targetSquares, torqueSquares, largest float64
	var worstTick int
	lines := slices.Collect(strings.Lines(testkit.ReadFile(t, run)))
	testkit.Must(t, json.Unmarshal([]byte(lines[0]), &header))
	for index, line := range lines[1:] {
		var tick struct{ Target []float64 }
		testkit.Must(t, json.Unmarshal([]byte(line), &tick))
		for i, name := range header.Joints {
			change := tick.Target[i] - joints[name].Q0
			targetSquares += change * change
			torqueSquares += math.Pow(joints[name].GetKp()*change, 2)
			if math.Abs(change) > largest {
				largest, worstTick = math.Abs(change), index
			}
		}
	}
	count := float64(len(header.Joints) * (len(lines) - 1))
	want := []float64{math.Sqrt(targetSquares / count), math.Sqrt(torqueSquares / count), largest, float64(worstTick)}
	args := []string{base, variantOf(t, "unitree_lab_g1", "action: scale: 0.5"), "--trace", run}
	for _, more := range [][]string{nil, {"--model", testkit.Shared(t, "peers", "unitree_lab_g1", "policy.onnx")}} {
		r := measured(t, slices.Concat(args, more)...)
		got := []float64{r.Target.RMS, r.Torque.RMS, r.Target.Largest, float64(*r.Target.WorstTick)}
		if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-5*b }) {
			t.Errorf("with %s: got %v, want %v", more, got, want)
		}
	}
}

// On recorded states, this policy runs away from a change of 0.01% if it sees its own earlier actions.
func TestASmallChangeStaysSmall(t *testing.T) {
	const name = "tron1_wheelfoot"
	peer := func(file string) string { return testkit.Shared(t, "peers", name, file) }
	base := testkit.Path("contracts", name+".cue")
	model := testkit.Join(t, testkit.Load(t, base), map[string]string{"encoder": peer("encoder.onnx"), "policy": peer("policy.onnx")})
	changed := testkit.WriteFile(t, "changed.cue", strings.Replace(testkit.ReadFile(t, base), "scale: 0.05", "scale: 0.050005", 1))
	if r := measured(t, model, changed, "--trace", peer("trace.jsonl")); r.Target.Largest == 0 || r.Target.Largest > 1e-3 {
		t.Error(r.Rows())
	}
}

// The second network is the first with half its outputs, for twice the scale, so the two are one policy.
func TestTwoRunsWithOtherScalesSeeTheSameEarlierTargets(t *testing.T) {
	const actionScale = `offset: "q0", scale: 0.25`
	first := testkit.LoadText(t, testkit.Starter(t))
	graph := testkit.Perceptron(first, "Elu", 8)
	older := testkit.Stamp(t, first, testkit.Model(t, graph, nil))
	run := older + ".jsonl"
	testkit.Output(t, exec.Command("lockstep", "vectors", older, "--model", older, "-o", run))

	last, half := graph.Node[len(graph.Node)-1], &onnxpb.Tensor{Name: new("half"), DataType: new(int32(testkit.Float32))}
	last.Output[0], half.FloatData = "whole", []float32{0.5}
	graph.Initializer = append(graph.Initializer, half)
	graph.Node = append(graph.Node, &onnxpb.Node{OpType: new("Mul"), Input: []string{"whole", "half"}, Output: []string{"actions"}})
	second := testkit.Starter(t, actionScale, `offset: "q0", scale: 0.5`, `stage: "raw"`, `stage: "raw", scale: 2`)
	newer := testkit.Stamp(t, testkit.LoadText(t, second), testkit.Model(t, graph, nil))
	if r := measured(t, older, newer, "--trace", run); r.OwnActions || r.Target.Largest > 1e-6 {
		t.Error(r.Rows())
	}
	// An action that counts from the measured position has no counterpart.
	relative := testkit.LoadText(t, strings.Replace(second, `offset: "q0"`, `offset: "measured", measured_at: "observe"`, 1))
	if r := measured(t, older, testkit.Stamp(t, relative, testkit.Model(t, graph, nil)), "--trace", run); !r.OwnActions {
		t.Error("the networks were given the same earlier actions")
	}
}
