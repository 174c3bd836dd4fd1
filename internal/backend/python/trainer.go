package python

import (
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// A trainer's module has another beside it that holds the trainer's program, as a controller.
const (
	torchTrainer, torchTrainerSteps = "training.py", "_training_steps.py"
	jaxTrainer, jaxTrainerSteps     = "jax_training.py", "_jax_training_steps.py"
)

// addTrainers adds the generated parts of those modules.
func addTrainers(sections map[string]map[string]string, c *pb.Contract, name string) error {
	trainer, findings := lower.ForTrainer(c, lower.ForBatches)
	if findings != nil {
		return findings
	}
	request, err := emit.Describe(trainer.Controller, name)
	if err != nil {
		return err
	}
	module := map[string]string{
		"Constants":  constants(trainerConstants(c, trainer)),
		"Tables":     trainerTables(c, trainer),
		"ClipTables": clipTables(trainer) + lapTables(trainer),
	}
	// The template asks only whether these are empty.
	if c.Playback.GetLoop() != nil {
		module["Loops"] = "yes"
	}
	if trainer.LapColumns() != nil {
		module["Travels"] = "yes"
		if c.Playback.Loop.Travel == pb.Loop_GO_ON_TURNING {
			module["Turns"] = "yes"
		}
	}
	sections[torchTrainerSteps] = newClass(request, torch).torchSections()
	sections[jaxTrainerSteps] = newClass(request, jax).jaxSections()
	module["Draw"] = sections[torchTrainerSteps]["Draw"]
	sections[torchTrainer], sections[jaxTrainer] = module, module
	return nil
}

func trainerConstants(c *pb.Contract, trainer *lower.Trainer) emit.Constants {
	var noisy []string
	for _, input := range c.Inputs {
		if contract.IsNoisy(input) {
			noisy = append(noisy, input.Name)
		}
	}
	var critic, weights emit.Table
	for _, input := range trainer.Critic {
		critic = append(critic, emit.Row{Key: input.Name, Value: input.Shape})
	}
	for _, reward := range c.Training.Rewards {
		weights = append(weights, emit.Row{Key: reward.Name, Value: reward.Weight})
	}
	var all emit.Constants
	all.Add("bodies", "lists those that per-body signals must cover.", c.Training.Bodies)
	all.Add("reference_steps", "says how many ticks ahead each row of a trainer's per-step signal lies.", trainer.Steps)
	all.Add("paired_inputs", "names the actor's inputs that have noise.", noisy)
	all.AddTable("critic_shapes", "gives the shape of each input of the critic.", critic)
	all.AddTable("reward_weights", "gives each term's factor in the reward.", weights)
	for _, setting := range contract.PPOSettings(c) {
		all.Add("ppo_"+setting.Name, "is training.ppo."+setting.Name+".", setting.Value)
	}
	return all
}

// trainerTables spells the data that the fixed code of a trainer works from.
func trainerTables(c *pb.Contract, trainer *lower.Trainer) string {
	takes, draws, perBody := stepInputs(trainer)
	var pushes []string
	if push := c.Training.Pushes; push != nil {
		pushes = []string{`"root_lin_vel": ` + floats(push.LinVel), `"root_ang_vel": ` + floats(push.AngVel)}
	}

	return strings.Join([]string{
		"_CRITIC: tuple[str, ...] = " + spell(contract.Names(c.Training.Critic)),
		"_PER_BODY: tuple[str, ...] = " + spell(perBody),
		"_TAKES: dict[str, tuple[str, ...]] = " + dict(takes),
		"_FEEDS: tuple[str, ...] = " + spell(lists.Map(trainer.Program.Feeds(), (*ir.Stage).Name)),
		"_DRAWS: dict[str, tuple[str, int]] = " + dict(draws),
		"_RESET_NOISE: dict[str, tuple[float, ...]] = " + dict(resetNoise(c)),
		"_PUSHES: dict[str, tuple[float, ...]] = " + dict(pushes),
		"_PUSH_SECONDS: tuple[float, ...] = " + floats(c.Training.Pushes.GetEverySeconds()),
		"_NOISY = " + quote(lower.NoisyPrefix),
		"_TERM = " + quote(lower.TermPrefix),
		"_TERMINATION = " + quote(lower.TerminationPrefix),
		"_REWARD = " + quote(lower.RewardOutput),
		"_TIMED_OUT = " + quote(lower.TimedOutOutput),
	}, "\n")
}

// clipTables spells what a clip gives.
func clipTables(trainer *lower.Trainer) string {
	columns, velocities := clipColumns(trainer)
	return "_CLIP_COLUMNS: dict[str, tuple[str, tuple[str, ...]]] = " + dict(columns) +
		"\n_CLIP_VELOCITIES: tuple[str, ...] = " + spell(velocities)
}

// lapTables spells what moves a clip from one lap to the next, if anything does.
func lapTables(trainer *lower.Trainer) string {
	columns := trainer.LapColumns()
	if columns == nil {
		return ""
	}
	var positions []string
	for _, name := range slices.Sorted(maps.Keys(trainer.Columns)) {
		if contract.IsClipPosition(name) {
			positions = append(positions, Identifier(name))
		}
	}
	return "\n_LAP_COLUMNS: tuple[str, ...] = " + spell(columns) +
		"\n_CLIP_POSITIONS: tuple[str, ...] = " + spell(positions)
}

// stepInputs spells an entry for the signals that each step takes, and one for each random draw.
// It also names the signals that have a row for each body.
func stepInputs(trainer *lower.Trainer) (takes, draws, perBody []string) {
	signals := contract.ByName(trainer.Contract.Signals)
	for _, id := range trainer.Program.Present([]ir.StageID{ir.Observe, ir.Publish, ir.Score}) {
		var names []string
		for _, port := range trainer.Program.Stage(id).Inputs {
			if distribution, isDraw := trainer.Draws[port.Name]; isDraw {
				kind := quote(contract.Word(distribution))
				draws = append(draws, tupleEntry(port.Name, kind, spell(port.Shape.Size())))
				continue
			}
			names = append(names, quote(Identifier(port.Name)))
			if signals[port.Name].PerBody {
				perBody = append(perBody, Identifier(port.Name))
			}
		}
		takes = append(takes, tupleEntry(trainer.Program.Stage(id).Name(), names...))
	}
	slices.Sort(perBody)
	return takes, draws, slices.Compact(perBody)
}

// clipColumns spells an entry for each signal that a clip gives. It also names those that are velocities.
func clipColumns(trainer *lower.Trainer) (columns, velocities []string) {
	signals := contract.ByName(trainer.Contract.Signals)
	for _, name := range slices.Sorted(maps.Keys(trainer.Columns)) {
		kind := contract.Word(signals[name].Type)
		columns = append(columns, tupleEntry(Identifier(name), quote(kind), spell(trainer.Columns[name])))
		if contract.IsMotion(signals[name]) {
			velocities = append(velocities, Identifier(name))
		}
	}
	return columns, velocities
}

// resetNoise spells an entry for each field of training.reset_noise. A joint outside the policy has no noise.
func resetNoise(c *pb.Contract) (entries []string) {
	for _, noise := range c.Training.ResetNoise {
		values := noise.Values
		if noise.PerJoint {
			values = slices.Concat(values, make([]float64, len(c.Robot.Joints)-len(values)))
		}
		entries = append(entries, quote(noise.Name)+": "+floats(values))
	}
	return entries
}

func tupleEntry(key string, items ...string) string { return quote(key) + ": " + tuple(items) }

func floats(values []float64) string {
	return tuple(lists.Map(values, func(v float64) string { return emit.Float(v, 64) }))
}
