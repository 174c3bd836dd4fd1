package fromlog

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/cmd/internal/verify/vectors"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/language/draft"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/testkit"
)

// walker gives the sample quadruped's contract with some fields changed, and the log of that controller.
func walker(t *testing.T, variant string, edit func(at int, tick object)) (*load.Loaded, *recording) {
	t.Helper()
	path := testkit.WriteFile(t, "walker.cue", testkit.ReadFile(t, testkit.WalkerContract()))
	text := "import \"lockstep.cue/term\"\nextends: \"walker.cue\"\ncontract: {\n" + variant + "\n}"
	path = filepath.Join(filepath.Dir(path), "variant.cue")
	testkit.Must(t, os.WriteFile(path, []byte(text), 0o600))
	loaded := testkit.Load(t, path)
	log := open(t, testkit.WalkerTrace()).without("torque")
	if edit != nil {
		log = log.edited(edit)
	}
	return loaded, log.simulate(t, loaded)
}

// set gives an element of a signal a value on every tick.
func set(key string, element int, value float64) func(int, object) {
	return func(_ int, tick object) {
		values := slices.Clone(tick[key].([]any))
		values[element] = value
		tick[key] = values
	}
}

// commands gives each tick a command.
func commands(at func(tick float64) []any) func(int, object) {
	return func(index int, tick object) { tick[commandKey] = at(float64(index)) }
}

func wandering(tick float64) []any {
	return []any{0.6 + 0.3*math.Sin(tick/7), 0.3 * math.Cos(tick/5), 0.5 * math.Sin(tick/3+1)}
}

func stopping(tick float64) []any {
	if tick >= 12 && tick < 19 {
		return []any{0.0, 0.0, 0.0}
	}
	return wandering(tick)
}

const noHistory = "inputs: obs: history: null\n"

var variants = []struct {
	name, variant string
	edit          func(int, object)
	// says is text that the contract must have.
	says []string
	// unknown counts the columns that must be left unknown, and holes the holes.
	unknown, holes int
}{
	{
		name:    "newest first, with a stride",
		variant: `inputs: obs: history: {layout: "per_frame", order: "newest_first", stride: 2, fill: "zeros"}`,
		says:    []string{`{frames: 3, stride: 2, layout: "per_frame", order: "newest_first", fill: "zeros"}`},
	},
	{
		name: "a history for some terms, of uneven ages, that outlives a reset",
		variant: noHistory + `inputs: obs: terms: joint_vel: history:
			{ages: [5, 2, 0], layout: "per_term", fill: "zeros", keep_on_reset: true}`,
		says: []string{"ages: [5, 2, 0]", "keep_on_reset: true"},
	},
	{
		name: "a fill of its own",
		variant: `inputs: obs: history: fill: "zeros"
			inputs: obs: terms: projected_gravity: history: fill_value: [0, 0, -1]`,
		says: []string{`fill_value: "vec(0, 0, -1)"`},
	},
	{
		name: "clips, a delay and an older action",
		variant: `action: {clip: 0.3, delay: 2, delay_initial: "zeros"}, deployment: action_delay: "added"
			inputs: obs: terms: {joint_vel: {clip: 0.05, order: "scale_then_clip"}, previous_action: {stage: "clipped", age: 2}}`,
		says: []string{"clip: 0.3", "delay: 2", `delay_initial: "zeros"`, `stage: "clipped", age: 2`, "clip: 0.05"},
	},
	{
		name: "a filter whose target is fed back",
		variant: `action: {ema: 0.3, ema_initial: "measured"}
			inputs: obs: terms: previous_action: {stage: "filtered", initial: "q0"}`,
		says: []string{"ema: 0.3", `ema_initial: "measured"`, `stage: "filtered"`, `initial: "q0"`},
	},
	{
		name:    "final targets",
		variant: `action: {semantics: "target", scale: null, offset: null}, inputs: obs: terms: previous_action: null`,
		says:    []string{`semantics: "target"`, "0.51234"},
	},
	{
		name:    "an action that is added to the measured position",
		variant: `action: {offset: "measured", measured_at: "publish"}, time: publish_hz: 500`,
		says:    []string{`offset: "measured"`, "if once a tick"},
		holes:   1,
	},
	{
		name:    "two default poses",
		variant: `action: offset: {".*_hip": 0.4, ".*_knee": -1.02468}`,
		says:    []string{`another default pose than the action adds, for "fl_hip"`, "mean: [0.51234,"},
	},
	{
		name: "empty slots and held joints",
		variant: `joints: ["fl_hip", "fr_hip", "-", "rr_hip", "fl_knee", "-", "rl_knee", "rr_knee"]
			action: others: "q0", inputs: obs: terms: previous_action: empty_slots: "action"`,
		says:  []string{`"fr_hip", "-", "rr_hip"`, `others: "q0"`, `empty_slots: "action"`, "stuck at a clip"},
		holes: 1,
	},
	{
		name: "a constant, a slice and a signal of the log's own",
		variant: noHistory + `signals: lean: {type: "array", shape: [2], source: "given"}
			inputs: obs: terms: {
				lean: {formula: "lean", scale: 3, after: "joint_vel"}
				tilt: {formula: "rpy(root_quat)[0:2]", after: "command"}
				padding: {formula: "vec(0, 0.75)", before: "base_ang_vel"}
			}`,
		edit: func(at int, tick object) {
			tick[commandKey], tick["lean"] = wandering(float64(at)), wandering(1.7 * float64(at))[:2]
		},
		says: []string{`formula: "vec(0, 0.75)"`, `formula: "rpy(root_quat)[0:2]"`, `formula: "lean", scale: 3`},
	},
	{
		name: "a clock that is zeroed while the robot stands",
		variant: `inputs: obs: terms: {clock_sin: null, clock_cos: formula:
			"(norm(command) > 0.1) * cos(2 * pi * cycle(time, 0.7))", clock_cos: params: null}`,
		edit:  commands(stopping),
		says:  []string{"select(standing, 0, cos(", "period: 0.7", "write when the robot stands"},
		holes: 1,
	},
	{
		name:    "a clock that pauses while the robot stands",
		variant: `state: gait_time: update: "select(norm(command) < 0.1, gait_time, gait_time + dt)"`,
		edit:    commands(stopping),
		says:    []string{`"select(standing, gait_time, gait_time + dt)"`},
		holes:   1,
	},
	{
		name:    "a command that never changes",
		variant: noHistory,
		edit:    commands(func(float64) []any { return []any{0.5, 0.0, 0.0} }),
		says:    []string{"obs[6:9]: it never changes", "every command changes"},
		unknown: 3, holes: 1,
	},
	{
		name:    "a still element among neighbours of one scale",
		variant: `inputs: obs: terms: command: scale: 2`,
		edit:    commands(func(tick float64) []any { return []any{wandering(tick)[0], 0.0, wandering(tick)[2]} }),
		says:    []string{"term.#Command & {scale: 2}", "as element 1 of command"},
	},
	{
		name:    "a still element whose scale is not shown",
		variant: noHistory,
		edit:    commands(func(tick float64) []any { return []any{wandering(tick)[0], 0.0, wandering(tick)[2]} }),
		says:    []string{"obs[7]: it stays at 0, as does element 1 of command"},
		unknown: 1, holes: 1,
	},
	{
		name:    "commands that step together",
		variant: noHistory,
		edit: commands(func(tick float64) []any {
			on := math.Floor(math.Mod(tick/9, 2))
			return []any{0.5 * on, 0.2 * on, 0.3 * on}
		}),
		says:    []string{"move alike in this log"},
		unknown: 3, holes: 1,
	},
	{
		name: "a joint that never moves",
		edit: func(at int, tick object) {
			tick[commandKey] = wandering(float64(at))
			set(contract.JointPos, 2, 0.4)(at, tick)
			set(contract.JointVel, 2, 0)(at, tick)
		},
		says: []string{"as joint_pos of fr_hip", "term.#JointPosRel,"},
	},
	{
		name:    "a term that no signal gives",
		variant: `inputs: obs: terms: power: {formula: "sum(joint_pos * joint_vel)", after: "joint_vel"}`,
		says:    []string{"the newest of 3 frames: no signal of the log accounts for it"},
		unknown: 3, holes: 1,
	},
}

func TestVariants(t *testing.T) {
	for _, v := range variants {
		t.Run(v.name, func(t *testing.T) {
			t.Parallel()
			edit := v.edit
			if edit == nil {
				edit = commands(wandering)
			}
			truth, log := walker(t, v.variant, edit)
			found := log.recover(t, draft.Robot{})
			if unknown := found.Columns - found.Identified; unknown != v.unknown || len(found.Holes) != v.holes {
				t.Errorf("%d columns are unknown, and there are %d holes", unknown, len(found.Holes))
			}
			for _, text := range v.says {
				if !found.says(text) {
					t.Errorf("the contract lacks %s", text)
				}
			}
			if wrong := append(found.misplaced(truth.Controller), found.wrong(t, truth.Controller, log)...); wrong != nil {
				t.Errorf("wrong: %s", finding.Some(wrong, 8))
			}
			if t.Failed() {
				t.Logf("%s", found.Text)
			}
		})
	}
}

func TestFormsOfALog(t *testing.T) {
	truth, whole := walker(t, "", commands(wandering))
	for _, form := range []struct {
		name      string
		log, seen *recording
		says      string
		holes     int
	}{
		{"rounded", whole.rounded(4), whole, "Replay it with --tolerance 0.0005", 0},
		{"from mid-episode", whole.between(9, len(whole.ticks)), whole, "starts in mid-episode", 0},
		{"without a reset", whole.between(3, 23), whole.between(3, 23), "The log has no reset", 4},
		{"without outputs", whole.without("outputs"), whole, "is taken to be the network's last output", 1},
		{"without targets", whole.without("target"), whole, `the log has no targets`, 1},
	} {
		t.Run(form.name, func(t *testing.T) {
			t.Parallel()
			found := form.log.recover(t, draft.Robot{})
			if found.Identified != found.Columns || !found.says(form.says) || len(found.Holes) > form.holes {
				t.Errorf("%d of %d columns are identified in\n%s", found.Identified, found.Columns, found.Text)
			}
			if wrong := found.wrong(t, truth.Controller, form.seen); wrong != nil {
				t.Errorf("wrong: %s", finding.Some(wrong, 8))
			}
		})
	}
}

// Some further seeds fail on what a log cannot show, such as a clip that it never reaches.
var seeds = flag.Uint64("seeds", 10, "how many random contracts to recover")

func TestRandomContracts(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			truth := testkit.LoadText(t, testkit.RandomContract(rand.New(rand.NewPCG(seed, 20)))).Controller
			text, err := vectors.Make(truth, vectors.Options{Seed: seed})
			testkit.Must(t, err)
			log := parse(t, string(text))
			found := log.recover(t, draft.Robot{})
			t.Logf("%d of %d columns are identified", found.Identified, found.Columns)
			if wrong := found.wrong(t, truth, log); wrong != nil {
				t.Errorf("wrong: %s", finding.Some(wrong, 8))
			}
		})
	}
}

func TestATrackerNeedsItsRobot(t *testing.T) {
	t.Parallel()
	truth := testkit.Ready(t, "protomotions_g1").Controller
	text, err := vectors.Make(truth, vectors.Options{})
	testkit.Must(t, err)
	log := parse(t, string(text))
	if found := log.recover(t, draft.Robot{}); found.Columns-found.Identified != 4*6+3 {
		t.Errorf("without the bodies, %d of %d columns are identified", found.Identified, found.Columns)
	}
	found := log.recover(t, readyRobot("g1"))
	for _, want := range []string{`anchor: "torso_link"`, `step_layout: "per_step"`, `layout: "xz_columns"`} {
		if !found.says(want) || found.Holes != nil {
			t.Fatalf("the contract has holes or lacks %s:\n%s", want, found.Text)
		}
	}
	if wrong := found.wrong(t, truth, log); wrong != nil {
		t.Errorf("wrong: %s", finding.Some(wrong, 8))
	}
}

func TestALongLogIsCutAndAGapIsSkipped(t *testing.T) {
	t.Parallel()
	_, short := walker(t, noHistory, commands(wandering))
	long := &recording{header: short.header}
	for len(long.ticks) <= mostTicks {
		long.ticks = append(long.ticks, short.ticks...)
	}
	long = long.edited(func(at int, tick object) {
		if at == 13 {
			tick[trace.DroppedKey] = 3
		}
	})
	long.ticks = slices.Delete(long.ticks, 10, 13)
	found := long.recover(t, draft.Robot{})
	if found.Identified != found.Columns || found.Holes != nil || !found.says("Only the log's first 6000 ticks") {
		t.Errorf("%d of %d columns are identified in\n%s", found.Identified, found.Columns, found.Text)
	}
}

func TestNamesStayText(t *testing.T) {
	t.Parallel()
	_, log := walker(t, noHistory, commands(wandering))
	log.header = maps.Clone(log.header)
	log.header["joints"] = lists.Map(log.header["joints"].([]any), func(name any) any { return name.(string) + " (.*" })
	log = log.edited(func(at int, tick object) {
		extra := wandering(1.3 * float64(at))
		tick["Odd Key"], tick["period"] = extra[0], extra[1]
		tick["inputs"] = object{"obs \"1\"": tick["inputs"].(object)["obs"], "more": extra[1:2]}
		tick["outputs"] = object{"act-ions": tick["outputs"].(object)["actions"]}
		tick["note"] = "not a number"
	})
	found := log.recover(t, draft.Robot{})
	if found.Identified != found.Columns || found.Holes != nil {
		t.Fatalf("%d of %d columns are identified in\n%s", found.Identified, found.Columns, found.Text)
	}
	c := testkit.LoadText(t, string(found.Text)).Contract
	if c.PolicyJoints[0] != "fl_hip (.*" || contract.ByName(c.Inputs)["obs \"1\""] == nil {
		t.Errorf("the names have changed in\n%s", found.Text)
	}
}

func TestALogWithoutRecurrentStateSaysSo(t *testing.T) {
	t.Parallel()
	const note = "The log shows no recurrent state"
	_, log := walker(t, noHistory, commands(wandering))
	if found := log.recover(t, draft.Robot{}); !found.says(note) || found.Holes != nil {
		t.Errorf("want a note and no hole in\n%s", found.Text)
	}
	ages := log.ages()
	memory := func(age int) []float64 {
		return []float64{math.Sin(float64(age * age)), math.Sin(float64(age * age * age))}
	}
	log = log.edited(func(at int, tick object) {
		tick["inputs"] = object{"obs": tick["inputs"].(object)["obs"], "h_in": memory(ages[at])}
		tick["outputs"] = object{"actions": tick["outputs"].(object)["actions"], "h_out": memory(ages[at] + 1)}
	})
	if found := log.recover(t, draft.Robot{}); found.says(note) || !found.says("recurrent:") {
		t.Errorf("want recurrent state in\n%s", found.Text)
	}
}

func TestAFewMissedReadings(t *testing.T) {
	truth, whole := walker(t, "", commands(wandering))
	// missing gives some ticks a reading of the gyro that is a little older than the loop's.
	missing := func(ticks ...int) *recording {
		return whole.edited(func(at int, tick object) {
			gyro := slices.Clone(tick[contract.RootAngVel].([]any))
			for i := 0; i < len(gyro) && slices.Contains(ticks, at); i++ {
				gyro[i] = 0.9*gyro[i].(float64) + 0.1*whole.ticks[at-1][contract.RootAngVel].([]any)[i].(float64)
			}
			tick[contract.RootAngVel] = gyro
			tick[trace.ReadingsKey] = [][]object{{{contract.RootAngVel: gyro}}}
		})
	}
	found := missing(8, 17).recover(t, draft.Robot{})
	if found.Identified != found.Columns || found.Holes != nil || found.MissedReadings != 2 || !found.says("On 2 of") {
		t.Errorf("%d of %d columns are identified in\n%s", found.Identified, found.Columns, found.Text)
	}
	if wrong := found.wrong(t, truth.Controller, whole); wrong != nil {
		t.Errorf("wrong: %s", finding.Some(wrong, 8))
	}
	for name, log := range map[string]*recording{
		"too many":               missing(3, 5, 8, 11, 14, 17, 19, 21),
		"the loop's own sensors": missing(8, 17).without(trace.ReadingsKey),
	} {
		if found := log.recover(t, draft.Robot{}); found.Holes == nil || found.MissedReadings != 0 {
			t.Errorf("%s: want a hole in\n%s", name, found.Text)
		}
	}
}

func TestALogOfOneEpisode(t *testing.T) {
	t.Parallel()
	_, whole := walker(t, noHistory, commands(wandering))
	found := whole.between(0, 23).recover(t, draft.Robot{})
	if found.Holes != nil || !found.says("whether a later one restarts the clock") {
		t.Errorf("from the first tick, want a note and no hole in\n%s", found.Text)
	}
	_, forgetful := walker(t, noHistory+"inputs: obs: terms: previous_action: null", commands(wandering))
	found = forgetful.between(3, 23).recover(t, draft.Robot{})
	if !found.says("Nothing shows that the controller started there") {
		t.Errorf("from a later tick, want a hole for the phase in\n%s", found.Text)
	}
}
