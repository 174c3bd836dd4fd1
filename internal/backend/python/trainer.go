package python

import (
	"fmt"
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

// trainerSteps is the module that holds the trainer's program, as a batched controller.
const trainerSteps = "_training_steps.py"

// trainerSections returns the generated parts of that module, and of training.py.
func trainerSections(c *pb.Contract, name string) (steps, module map[string]string, err error) {
	trainer, findings := lower.ForTrainer(c, lower.ForBatches)
	if findings != nil {
		return nil, nil, findings
	}
	request, err := emit.Describe(trainer.Controller, name)
	if err != nil {
		return nil, nil, err
	}
	return newClass(request, torch).torchSections(), map[string]string{"Constants": constants(trainerConstants(c, trainer)), "Tables": trainerTables(c, trainer)}, nil
}

func trainerConstants(c *pb.Contract, trainer *lower.Trainer) []emit.Constant {
	t := c.Training
	all := []emit.Constant{
		{Name: "bodies", Doc: "lists those that per-body signals must cover.", Value: t.Bodies},
		{Name: "reference_steps", Doc: "says how many ticks ahead each row of a trainer's per-step signal lies.", Value: trainer.Steps},
		{Name: "paired_inputs", Doc: "names the actor's inputs that have noise.", Value: contract.Names(slices.DeleteFunc(slices.Clone(c.Inputs), func(input *pb.Input) bool { return !contract.IsNoisy(input) }))},
	}
	var critic, weights emit.Table
	for _, input := range trainer.Critic {
		critic = append(critic, emit.Row{Key: input.Name, Value: input.Shape})
	}
	for _, reward := range t.Rewards {
		weights = append(weights, emit.Row{Key: reward.Name, Value: reward.Weight})
	}
	if critic != nil {
		all = append(all, emit.Constant{Name: "critic_shapes", Doc: "gives the shape of each input of the critic.", Value: critic})
	}
	if weights != nil {
		all = append(all, emit.Constant{Name: "reward_weights", Doc: "gives each term's factor in the reward.", Value: weights})
	}
	for _, setting := range contract.PPOSettings(c) {
		all = append(all, emit.Constant{Name: "ppo_" + setting.Name, Doc: "is training.ppo." + setting.Name + ".", Value: setting.Value})
	}
	return all
}

// trainerTables spells the data that the fixed code of training.py works from.
func trainerTables(c *pb.Contract, trainer *lower.Trainer) string {
	t, signals := c.Training, contract.ByName(trainer.Contract.Signals)
	entry := func(key string, parts ...string) string { return quote(key) + ": " + tuple(parts) }
	floats := func(values []float64) string {
		return tuple(lists.Map(values, func(v float64) string { return spell(v) }))
	}
	var takes, draws, columns, velocities, resets, pushes []string
	perBody := map[string]bool{}
	for _, id := range []ir.StageID{ir.Observe, ir.Publish, ir.Score} {
		var names []string
		for i := 0; trainer.Program.Stage(id) != nil && i < len(trainer.Program.Stage(id).Inputs); i++ {
			port := trainer.Program.Stage(id).Inputs[i]
			if distribution, isDraw := trainer.Draws[port.Name]; isDraw {
				draws = append(draws, entry(port.Name, quote(contract.Word(distribution)), fmt.Sprint(port.Shape.Size())))
			} else if names = append(names, quote(Identifier(port.Name))); signals[port.Name].PerBody {
				perBody[Identifier(port.Name)] = true
			}
		}
		takes = append(takes, entry(steps[id].name, names...))
	}
	for _, name := range slices.Sorted(maps.Keys(trainer.Columns)) {
		columns = append(columns, entry(Identifier(name), quote(contract.Word(signals[name].Type)), spell(trainer.Columns[name])))
		if lower.IsMotion(signals[name]) {
			velocities = append(velocities, quote(Identifier(name)))
		}
	}
	for _, noise := range t.ResetNoise {
		values := noise.Values
		if noise.PerJoint {
			values = slices.Concat(values, make([]float64, len(c.Robot.Joints)-len(values)))
		}
		resets = append(resets, quote(noise.Name)+": "+floats(values))
	}
	every := []float64{}
	if t.Pushes != nil {
		every, pushes = t.Pushes.EverySeconds, []string{`"root_lin_vel": ` + floats(t.Pushes.LinVel), `"root_ang_vel": ` + floats(t.Pushes.AngVel)}
	}
	dict := func(items []string) string { return emit.Wrap("{", items, "}", indent) }
	return strings.Join([]string{
		"_CRITIC: tuple[str, ...] = " + spell(contract.Names(t.Critic)),
		"_PER_BODY: tuple[str, ...] = " + spell(slices.Sorted(maps.Keys(perBody))),
		"_TAKES: dict[str, tuple[str, ...]] = " + dict(takes),
		"_DRAWS: dict[str, tuple[str, int]] = " + dict(draws),
		"_CLIP_COLUMNS: dict[str, tuple[str, tuple[str, ...]]] = " + dict(columns),
		"_CLIP_VELOCITIES: tuple[str, ...] = " + tuple(velocities),
		"_RESET_NOISE: dict[str, tuple[float, ...]] = " + dict(resets),
		"_PUSHES: dict[str, tuple[float, ...]] = " + dict(pushes),
		"_PUSH_SECONDS: tuple[float, ...] = " + floats(every),
		fmt.Sprintf("_NOISY, _TERM, _TERMINATION = %q, %q, %q", lower.NoisyPrefix, lower.TermPrefix, lower.TerminationPrefix),
		fmt.Sprintf("_REWARD, _TIMED_OUT = %q, %q", lower.RewardOutput, lower.TimedOutOutput),
	}, "\n")
}
