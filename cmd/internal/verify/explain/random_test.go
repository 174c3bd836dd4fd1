package explain_test

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"math/big"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/verify/faults"
	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/cmd/internal/verify/vectors"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/testkit"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

var draws = flag.Int("draws", 0, "how many single faults of each kind to try on each contract, and 10 times as many pairs and 4 times as many triples")
var only = flag.Int("only", 0, "explain only the logs that have so many faults")
var keep = flag.String("keep", "", "write the logs whose faults were missed to this folder")

// dice makes faults of random sizes and in random places.
type dice struct {
	*rand.Rand
	*lower.Controller
	caller lower.Caller
}

func anyOf[T any](d dice, items ...T) T { return oneOf(d.Rand, items...) }

// size has three digits.
func (d dice) size(low, high float64) float64 {
	return math.Round(1000*(low+(high-low)*d.Float64())) / 1000
}

func (d dice) factor() float64 { return anyOf(d, d.size(0.2, 0.9), d.size(1.1, 4)) }

// some chooses one place, a few or all.
func (d dice) some(count int) []int { return d.Perm(count)[:anyOf(d, 1, min(3, count), count)] }

func (d dice) order(count int) []int {
	order, moved := ir.Span(0, count), d.Perm(count)[:anyOf(d, min(2, count), min(5, count), count)]
	for i, place := range moved {
		order[place] = moved[(i+1)%len(moved)]
	}
	return order
}

func (d dice) inTerm(suits func(*lower.Term) bool, edit func(*pb.Term, *lower.Term)) faults.Change {
	var all []faults.Change
	for i, input := range d.Contract.Inputs {
		for j := range input.Terms {
			if known := d.Inputs[i].Terms[j]; suits(known) {
				all = append(all, faults.Change{Description: known.Name, Edit: func(c *pb.Contract) { edit(c.Inputs[i].Terms[j], known) }})
			}
		}
	}
	return anyOf(d, append(all, faults.Change{})[:max(1, len(all))]...)
}

func (d dice) inDriven(edit func(*pb.Contract, *pb.DrivenJoint)) faults.Change {
	return faults.Change{Description: "the action", Edit: func(c *pb.Contract) {
		for _, at := range d.some(len(c.Action.Joints)) {
			edit(c, c.Action.Joints[at])
		}
	}}
}

func (d dice) inSignal(suits func(*pb.Signal) bool, change faults.Transform) faults.Change {
	for _, at := range d.Perm(len(d.Program.Observe().Inputs)) {
		if name := d.Program.Observe().Inputs[at].Name; suits(contract.ByName(d.Contract.Signals)[name]) {
			return faults.Change{Description: name, Rewire: faults.OnInputs(ir.Observe, change, name)}
		}
	}
	return faults.Change{}
}

// sized gives the ways to make a kind of fault that has parameters.
func (d dice) sized(kind string) []faults.Change {
	// Every kind draws these, so that a seed gives the same faults whichever kinds apply.
	factor := d.factor()
	lag := 1 + d.IntN(3)
	return slices.Concat(d.ofValues(kind, factor), d.ofCommands(kind, factor), d.ofTiming(kind, lag))
}

func edit(change func(*pb.Contract)) faults.Change {
	return faults.Change{Description: "the contract", Edit: change}
}

func (d dice) ofValues(kind string, factor float64) []faults.Change {
	c := d.Contract
	measured := func(t *lower.Term) bool {
		derived := func(name string) bool { return strings.Contains(t.Formula, name) }
		return t.Feedback == nil && !slices.ContainsFunc([]string{"normalized", "phase", "cycle"}, derived)
	}
	perJoint := func(s *pb.Signal) bool { return s.Type == pb.Signal_PER_JOINT }
	each := func(t *lower.Term, value func() float64) []float64 {
		return lists.Map(ir.Span(0, t.Width), func(int) float64 { return value() })
	}
	joints := contract.ByName(c.Robot.Joints)
	switch kind {
	case "joint-order":
		return []faults.Change{
			edit(faults.Reorder(d.Controller, d.order(len(c.PolicyJoints)))), d.inSignal(perJoint, faults.Reordered(d.order(len(d.caller.Joints))...)),
			{Description: "the target", Rewire: faults.OnOutputs(ir.Act, faults.Reordered(d.order(len(d.caller.Joints))...), "position")},
		}
	case "term-order":
		return []faults.Change{edit(func(c *pb.Contract) {
			terms := anyOf(d, c.Inputs...).Terms
			d.Shuffle(len(terms), func(i, j int) { terms[i], terms[j] = terms[j], terms[i] })
		})}
	case "term-scale":
		return []faults.Change{d.inTerm(measured, func(term *pb.Term, _ *lower.Term) { faults.Scale(term, []float64{factor}) })}
	case "sign":
		return []faults.Change{d.inTerm(measured, func(term *pb.Term, known *lower.Term) {
			factors := each(known, func() float64 { return 1 })
			for _, at := range d.some(known.Width) {
				factors[at] = -1
			}
			faults.Scale(term, factors)
		}), d.inDriven(func(c *pb.Contract, joint *pb.DrivenJoint) {
			faults.Send(contract.ByName(c.Robot.Joints)[joint.Name], "position", -1, 0)
		})}
	case "units":
		return []faults.Change{d.inDriven(func(c *pb.Contract, joint *pb.DrivenJoint) {
			faults.Send(contract.ByName(c.Robot.Joints)[joint.Name], "position", 180/math.Pi, 0)
		})}
	case "default-pose":
		return []faults.Change{d.inDriven(func(c *pb.Contract, driven *pb.DrivenJoint) {
			low, high := contract.Bounds(joints[driven.Name].Limits)
			joint := contract.ByName(c.Robot.Joints)[driven.Name]
			joint.Q0 = min(high, max(low, joint.Q0+anyOf(d, -1., 1)*d.size(0.01, 0.2)))
		})}
	case "normalization":
		return []faults.Change{d.inTerm(func(t *lower.Term) bool { return t.Feedback == nil && t.PerJoint }, func(term *pb.Term, known *lower.Term) {
			faults.Scale(term, each(known, d.factor))
			faults.Shift(term, each(known, func() float64 { return d.size(0.05, 0.5) }))
		})}
	}
	return nil
}

func (d dice) ofCommands(kind string, factor float64) []faults.Change {
	switch kind {
	case "clip":
		limit := d.size(0.2, 0.9)
		return []faults.Change{edit(func(c *pb.Contract) { anyOf(d, c.Inputs...).Clip = &pb.Range{Min: new(-limit), Max: &limit} }), edit(func(c *pb.Contract) {
			for _, joint := range c.Action.Joints {
				joint.Clip = &pb.Range{Min: new(-limit), Max: &limit}
			}
		})}
	case "action-scale":
		return []faults.Change{d.inDriven(func(_ *pb.Contract, joint *pb.DrivenJoint) { joint.Scale = new(joint.GetScale() * factor) })}
	case "filter":
		return []faults.Change{
			edit(func(c *pb.Contract) { c.Action.Ema = d.size(0.2, 0.9) }), edit(func(c *pb.Contract) { c.Action.AccelLimit = d.size(0.01, 0.08) }),
			{Description: "a limit on speed", Rewire: faults.OnOutputs(ir.Act, faults.Smoothed(1, d.size(0.01, 0.05), faults.Start{}), "position")},
		}
	case "gains":
		return []faults.Change{d.inDriven(func(c *pb.Contract, driven *pb.DrivenJoint) {
			if joint := contract.ByName(c.Robot.Joints)[driven.Name]; joint.Kp != nil {
				joint.Kp = new(*joint.Kp * factor)
			}
		})}
	}
	return nil
}

func (d dice) ofTiming(kind string, lag int) []faults.Change {
	switch kind {
	case "delay":
		return []faults.Change{
			d.inSignal(func(s *pb.Signal) bool { return !s.PerStep }, faults.Delayed(lag, faults.Start{})),
			{Description: "the command", Rewire: faults.OnOutputs(ir.Act, faults.Delayed(lag, faults.Start{}))},
		}
	case "rate":
		return []faults.Change{edit(func(c *pb.Contract) { c.ControlHz = contract.Fraction(big.NewRat(anyOf[int64](d, 25, 40, 60, 100), 1)) })}
	case "phase":
		return []faults.Change{edit(faults.InCalls("cycle", fmt.Sprintf("cycle($1, %g * $2)", d.size(0.6, 1.6)))), edit(faults.InCalls("cycle", fmt.Sprintf("(cycle($1, $2) + %g)", d.size(0.05, 0.95))))}
	case "lookahead":
		return []faults.Change{d.inSignal(func(s *pb.Signal) bool { return s.PerStep }, faults.Delayed(lag, faults.Start{}))}
	case "chunk-weights":
		return []faults.Change{edit(func(c *pb.Contract) {
			if c.Action.Chunk.GetMode() == pb.Chunk_ENSEMBLE {
				c.Action.Chunk.K, c.Action.Chunk.Heaviest = d.size(0.05, 1), anyOf(d, pb.Chunk_OLDEST, pb.Chunk_NEWEST)
			}
		})}
	}
	return nil
}

// add makes a fault of a kind that shows clearly in the log, beside any that it has.
func add(t *testing.T, random *rand.Rand, from faults.Fault, kind faults.Kind, text string) (faults.Fault, lines) {
	const attempts, clearly = 6, 2e-3
	header := reader(t, text).Header
	header.Dt = contract.Float(contract.Dt(from.Controller.Contract))
	d := dice{random, from.Controller, replay.Caller(from.Controller, header)}
	listed := slices.DeleteFunc(kind.Changes(from.Controller), func(c faults.Change) bool { return c.IsProbe })
	for range attempts {
		changes := d.sized(string(kind.ID))
		if len(listed) > 0 && (changes == nil || d.IntN(2) == 0) {
			changes = listed
		} else if changes == nil {
			break
		}
		if fault, ok := from.With(anyOf(d, changes...)); ok {
			if log, apart := loggedBy(t, fault.Controller, text); apart > clearly || kind.ID == "precision" && apart > clearly/8 {
				fault.Description = from.Description + "[" + string(kind.ID) + ": " + fault.Description + "]"
				return fault, log
			}
		}
	}
	return from, nil
}

// sampleMotions gives contracts, by the names that ready takes, runs that need nothing but this repository.
func sampleMotions(t *testing.T) map[string]string {
	// A fault changes the targets, and the recorded torques would then follow no motor's law.
	walker := parse(t, testkit.ReadFile(t, testkit.WalkerTrace())).without("torque")
	return map[string]string{
		"walker":  walker.String(),
		"lamp":    parse(t, testkit.ReadFile(t, testkit.LampTrace()))[:41].String(),
		"cameras": vectorsOf(t, "cameras"),
		"queue":   vectorsOf(t, "queue"),
	}
}

func vectorsOf(t *testing.T, name string) string {
	text, err := vectors.Make(ready(t, name), vectors.Options{})
	testkit.Must(t, err)
	return string(text)
}

// peerMotions gives each ready contract a run of its own project, or else vectors.
func peerMotions(t *testing.T) map[string]string {
	all := map[string]string{}
	for _, name := range testkit.Recorded {
		all[name] = recording(t, "peers", name, "trace.jsonl")
	}
	for name, path := range map[string]string{
		"act_chunking":                        "act_chunking/trace_act_dense",
		"variants/act_chunking_queue":         "act_chunking/trace_act_queue",
		"variants/act_chunking_newest":        "act_chunking/trace_lerobot_newest",
		"variants/act_chunking_newest_strong": "act_chunking/trace_lerobot_newest_strong",
		"variants/protomotions_g1_filtered":   "protomotions_g1/trace_filtered",
		"variants/protomotions_g1_unified":    "protomotions_g1/trace_unified",
		"variants/protomotions_g1_training":   "protomotions_g1/trace_training",
	} {
		all[name] = recording(t, "peers", path+".jsonl")
	}
	for _, name := range []string{"tracker31", "cameras"} {
		all[name] = vectorsOf(t, name)
	}
	return all
}

func ready(t *testing.T, name string) *lower.Controller {
	switch name {
	case "walker":
		return testkit.Walker(t).Controller
	case "lamp":
		return testkit.Lamp(t).Controller
	case "cameras":
		return testkit.Arms(t, "").Controller
	case "queue":
		return testkit.Arms(t, testkit.Queue).Controller
	}
	return testkit.Ready(t, name).Controller
}

// score counts, for each row of the table, the logs that were tried and those that were named exactly.
type score struct {
	sync.Mutex
	tried, right map[string]int
}

func (s *score) add(right bool, rows ...string) {
	s.Lock()
	defer s.Unlock()
	for _, row := range rows {
		s.tried[row]++
		if right {
			s.right[row]++
		}
	}
}

// tryFaults tries so many kinds of single fault, or every kind with -draws, and then pairs and triples of those.
func tryFaults(t *testing.T, name, motion string, kinds int, s *score) {
	random, controller := rand.New(rand.NewPCG(uint64(len(motion)), 8)), ready(t, name)
	// Recomputed, so that only the faults part the log from the contract.
	clean, _ := loggedBy(t, controller, motion)
	try := func(kinds ...faults.Kind) (tried bool) {
		fault, text, want := faults.Fault{Controller: controller}, clean.String(), []string{}
		for _, kind := range kinds {
			var log lines
			fault, log = add(t, random, fault, kind, text)
			if log == nil {
				return false
			}
			text, want = log.String(), append(want, string(kind.ID))
		}
		if random.IntN(3) == 0 {
			text, fault.Description = parse(t, text).rounded(4).String(), fault.Description+" rounded"
		}
		if *only != 0 && *only != len(want) {
			return true
		}
		answer := explained(t, controller, text)
		right := slices.Equal(kindsOf(answer), slices.Sorted(slices.Values(want)))
		for _, kind := range want {
			s.add(right, fmt.Sprint(kind, " ", len(want)))
		}
		s.add(right, fmt.Sprint("all ", len(want)))
		if !right {
			t.Logf("missed %s: %v", fault.Description, kindsOf(answer))
		}
		if !right && *keep != "" {
			file := fmt.Sprintf("%s %s.jsonl", filepath.Base(name), strings.Join(want, " "))
			testkit.Must(t, os.WriteFile(filepath.Join(*keep, file), []byte(text), 0o644))
		}
		return true
	}
	var applicable []faults.Kind
	for _, at := range random.Perm(len(faults.Kinds)) {
		for draw := 0; (draw < *draws || draw == 0 && len(applicable) < kinds) && try(faults.Kinds[at]); draw++ {
			applicable = append(applicable, faults.Kinds[at])
		}
	}
	applicable = slices.CompactFunc(applicable, func(a, b faults.Kind) bool { return a.ID == b.ID })
	for i, count := range []int{max(1, 10**draws), 4 * *draws} {
		for attempt := 0; count > 0 && attempt < 1000; attempt++ {
			if try(lists.Map(random.Perm(len(applicable))[:i+2], func(at int) faults.Kind { return applicable[at] })...) {
				count--
			}
		}
	}
}

func TestRandomFaults(t *testing.T) {
	const kinds = 4
	wantFaultsNamed(t, peerMotions(t), kinds)
}

func TestFaultsThatAreMadeInTheSamples(t *testing.T) {
	wantFaultsNamed(t, sampleMotions(t), len(faults.Kinds))
}

func wantFaultsNamed(t *testing.T, motions map[string]string, kinds int) {
	s := &score{tried: map[string]int{}, right: map[string]int{}}
	t.Run("contracts", func(t *testing.T) {
		for name, motion := range motions {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				tryFaults(t, name, motion, kinds, s)
			})
		}
	})
	t.Log(s.table())
	leastPercent := map[string]int{"all 1": 95, "all 2": 90}
	if *draws == 0 {
		// A short run has too few pairs for their share to mean much.
		leastPercent["all 2"] = 75
	}
	for row, percent := range leastPercent {
		if s.tried[row] == 0 {
			t.Errorf("%s: no log was tried", row)
		} else if 100*s.right[row] < percent*s.tried[row] {
			t.Errorf("%s: under %d%% are named exactly", row, percent)
		}
	}
}

func (s *score) table() string {
	table := "\n| kind | alone | in a pair | in a triple |\n| --- | --- | --- | --- |\n"
	for _, row := range slices.Sorted(maps.Keys(s.tried)) {
		kind, alone := strings.CutSuffix(row, " 1")
		if !alone {
			continue
		}
		table += "| " + kind + " |"
		for _, size := range []string{" 1", " 2", " 3"} {
			table += fmt.Sprintf(" %d of %d |", s.right[kind+size], s.tried[kind+size])
		}
		table += "\n"
	}
	return table
}
