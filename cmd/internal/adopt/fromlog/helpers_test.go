package fromlog

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/verify/replay"
	"github.com/lockstep/lockstep/cmd/internal/verify/series"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/language/cuewrite"
	"github.com/lockstep/lockstep/internal/language/draft"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

type object = map[string]any

// recording is a trace that a test may edit.
type recording struct {
	header object
	ticks  []object
}

func parse(t *testing.T, text string) *recording {
	t.Helper()
	var lines []object
	for line := range strings.Lines(text) {
		var value object
		testkit.Must(t, json.Unmarshal([]byte(line), &value))
		lines = append(lines, value)
	}
	return &recording{lines[0], lines[1:]}
}

func open(t *testing.T, path string) *recording { return parse(t, testkit.ReadFile(t, path)) }

func (r *recording) reader(t *testing.T) *trace.Reader {
	t.Helper()
	var text bytes.Buffer
	for _, line := range append([]object{r.header}, r.ticks...) {
		testkit.Must(t, json.NewEncoder(&text).Encode(line))
	}
	reader, err := trace.NewReader(&text, "run.jsonl")
	testkit.Must(t, err)
	return reader
}

// edited gives a copy in which a function has changed each tick.
func (r *recording) edited(edit func(at int, tick object)) *recording {
	copied := &recording{header: r.header}
	for at, tick := range r.ticks {
		tick = maps.Clone(tick)
		edit(at, tick)
		copied.ticks = append(copied.ticks, tick)
	}
	return copied
}

func (r *recording) without(keys ...string) *recording {
	return r.edited(func(_ int, tick object) {
		for _, key := range keys {
			delete(tick, key)
		}
	})
}

func (r *recording) rounded(decimals int) *recording {
	var round func(value any) any
	round = func(value any) any {
		switch value := value.(type) {
		case float64:
			return series.RoundTo(value, decimals)
		case []any:
			return lists.Map(value, round)
		case object:
			rounded := object{}
			for key, member := range value {
				rounded[key] = round(member)
			}
			return rounded
		}
		return value
	}
	return r.edited(func(_ int, tick object) { maps.Copy(tick, round(tick).(object)) })
}

// between gives some of the ticks, as a recorder that started late would have written them.
func (r *recording) between(from, to int) *recording {
	part := &recording{r.header, r.ticks[from:to]}
	return part.edited(func(at int, tick object) { tick["reset"] = at == 0 || tick["reset"] == true })
}

// shuffled gives each signal and each output in another order of the ticks, and each joint in one of its own. No value
// leaves the range that the log has shown, but whatever was alike by chance no longer is.
func (r *recording) shuffled(kept ...string) *recording {
	random := rand.New(rand.NewPCG(1, 2))
	orders := map[string][]int{}
	pick := func(name string, at int) object {
		if orders[name] == nil {
			orders[name] = random.Perm(len(r.ticks))
		}
		return r.ticks[orders[name][at]]
	}
	return r.edited(func(at int, tick object) {
		for _, key := range slices.Sorted(maps.Keys(tick)) {
			values, isList := tick[key].([]any)
			switch {
			case slices.Contains(kept, key):
			case key == contract.JointPos || key == contract.JointVel:
				values = slices.Clone(values)
				for i := range values {
					values[i] = pick(fmt.Sprint(key, i), at)[key].([]any)[i]
				}
				tick[key] = values
			case (isList || key == "ref") && pick(key, at)[key] != nil:
				tick[key] = pick(key, at)[key]
			}
		}
	})
}

type preparation func([]*trace.Tick) []*trace.Tick

// computed gives what a controller makes of a trace: for each input and channel, its values on each tick.
func (r *recording) computed(t *testing.T, controller *lower.Controller, prepare preparation) map[string]map[int][]float64 {
	t.Helper()
	all := map[string]map[int][]float64{}
	options := replay.Defaults()
	options.WithoutDeviations, options.WithoutPictures = true, true
	options.Collect = func(pair replay.Pair) {
		keep := func(name string, values ...float64) {
			if all[name] == nil {
				all[name] = map[int][]float64{}
			}
			all[name][pair.Tick.Index] = slices.Clone(values)
		}
		for i, joint := range pair.Joints {
			keep(pair.Name+" "+joint, pair.Computed[i])
		}
		if pair.IsInput {
			_, tensor := contract.SplitTensorName(controller.Contract, pair.Name)
			keep(tensor, pair.Computed...)
			keep(pair.Name, pair.Computed...)
		}
	}
	reader := r.reader(t)
	reader.Header.MotorSpace = false
	var ticks []*trace.Tick
	for range r.ticks {
		tick, err := reader.Next()
		testkit.Must(t, err)
		ticks = append(ticks, tick)
	}
	report, err := replay.Run(controller, reader.Header, trace.Each(prepare(ticks)), options)
	testkit.Must(t, err)
	if report.Misfit != nil {
		t.Fatal(report.Misfit)
	}
	return all
}

// simulate gives the log of a contract's controller, for the signals and the outputs of another log.
func (r *recording) simulate(t *testing.T, loaded *load.Loaded) *recording {
	t.Helper()
	joints := r.header["joints"].([]any)
	blank := r.edited(func(_ int, tick object) {
		inputs := object{}
		for _, layout := range loaded.Inputs {
			inputs[layout.Name] = []any{0.0}
		}
		tick["inputs"] = inputs
	})
	computed := blank.computed(t, loaded.Controller, slices.Clone)
	return blank.edited(func(at int, tick object) {
		inputs := object{}
		for name := range tick["inputs"].(object) {
			inputs[name] = lists.Map(computed[name][at], func(v float64) any { return v })
		}
		tick["inputs"] = inputs
		for _, key := range trace.JointKeys {
			if tick[key] != nil {
				tick[key] = lists.Map(joints, func(joint any) any { return computed[fmt.Sprint(key, " ", joint)][at][0] })
			}
		}
	})
}

// recovered is what came of a log.
type recovered struct {
	*recovery
	*Result
	*cuewrite.File
}

func (r *recording) recover(t *testing.T, robot draft.Robot) recovered {
	t.Helper()
	found, err := search(r.reader(t), robot, Environment{})
	testkit.Must(t, err)
	file, err := found.write(false).File("recovered", "import", "")
	testkit.Must(t, err)
	return recovered{found, found.result(), file}
}

// says reports whether the file has some text, however that is spaced or broken into comment lines.
func (found recovered) says(text string) bool {
	flat := strings.Join(strings.Fields(strings.ReplaceAll(string(found.Text), "\n//", " ")), " ")
	return strings.Contains(flat, text)
}

// wrong lists the identified columns and the targets that differ from the true contract's, on a shuffled log.
// It leaves out the ticks that depend on a hole.
func (found recovered) wrong(t *testing.T, truth *lower.Controller, whole *recording) (wrong []string) {
	t.Helper()
	standIn, err := found.standIn()
	testkit.Must(t, err)
	var kept []string
	if len(truth.Contract.Switches) > 0 || slices.ContainsFunc(truth.Contract.Networks, func(n *pb.Network) bool { return n.When != "" }) {
		// The command decides which network runs, and so which outputs a tick must have.
		kept = []string{commandKey}
	}
	fresh := whole.without(trace.NetworkKey).edited(func(at int, tick object) {
		if found.borrowed != "" {
			outputs := maps.Clone(tick["outputs"].(object))
			outputs[actionTensor(truth)] = found.ticks[at].Value("outputs", borrowedOutput)
			tick["outputs"] = outputs
		}
	}).shuffled(kept...)
	want := fresh.computed(t, truth, slices.Clone)
	got := fresh.edited(func(at int, tick object) {
		if found.borrowed != "" {
			tick["outputs"] = found.ticks[at].Value("outputs")
		}
	}).computed(t, standIn.Controller, found.forStandIn)
	ages := fresh.ages()
	differs := func(name string, index, from int) bool {
		for tick, values := range want[name] {
			if got[name][tick] == nil {
				continue
			}
			miss := math.Abs(values[index] - got[name][tick][index])
			if ages[tick] >= from && miss > 50*found.slack*(1+math.Abs(values[index])) {
				return true
			}
		}
		return false
	}
	for _, in := range found.inputs {
		for _, b := range in.blocks {
			open := map[*column]int{}
			for _, term := range found.termsIn(b) {
				for _, c := range term.columns {
					if b.hasHistory() && b.fill == nil || found.startsUnknown(term) {
						open[c] = slices.Max(b.ages) + b.newest + b.blank + 1
						if c.origin != nil {
							open[c] += c.origin.Lag
						}
					}
					if c.origin != nil && found.roles[c.origin.Quantity].wave != nil && found.resets() == nil {
						open[c] = len(ages)
					}
				}
			}
			b.each(func(index int, c *column, _ int) {
				if c.isKnown() && differs(in.name, index, open[c]) {
					wrong = append(wrong, span(in.name, index, 1))
				}
			})
		}
	}
	if a := found.action; a != nil && a.start != nil && a.differing == nil {
		for _, joint := range found.header.Joints {
			for _, name := range []string{"target " + joint, "target_vel " + joint} {
				if differs(name, 0, 0) {
					wrong = append(wrong, name)
				}
			}
		}
	}
	return wrong
}

func actionTensor(c *lower.Controller) string {
	_, tensor := contract.SplitTensorName(c.Contract, c.Contract.Action.Output)
	return tensor
}

func (r *recording) ages() (ages []int) {
	for at, tick := range r.ticks {
		if at == 0 || tick["reset"] == true {
			ages = append(ages, 0)
		} else {
			ages = append(ages, ages[at-1]+1)
		}
	}
	return ages
}

// misplaced lists the identified runs whose joints or ages are not those of the true contract's layout.
func (found recovered) misplaced(truth *lower.Controller) (wrong []string) {
	for _, run := range found.Runs {
		at := slices.IndexFunc(truth.Inputs, func(layout lower.Layout) bool {
			return layout.Name == run.Input || strings.HasSuffix(layout.Name, "/"+run.Input)
		})
		for i, joint := range run.Joints {
			block := truth.Inputs[at].BlockAt(run.Start + i)
			age := block.Age + int(block.Delay+block.Feedback.GetAge())
			hasAge := age == run.Age || strings.Contains(block.Formula, "past(")
			// A joint whose scale is 0 is as good as an empty slot, and the values are compared elsewhere.
			hasJoint := !block.PerJoint || joint == contract.EmptySlot || block.Label(run.Start+i-block.Offset) == joint
			if !hasAge || !hasJoint {
				wrong = append(wrong, span(run.Input, run.Start+i, 1))
			}
		}
	}
	return wrong
}

// readyRobot gives no robot for the name "".
func readyRobot(name string) draft.Robot {
	for _, robot := range draft.ReadyRobots() {
		if robot.Name == name {
			return *robot
		}
	}
	return draft.Robot{}
}
