package lower

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// The outputs of a trainer's program, or what starts their names. The actor's clean inputs and the critic's have
// the contract's names.
const (
	NoisyPrefix       = "noisy/"
	RewardOutput      = "reward"
	TimedOutOutput    = "timed_out"
	TermPrefix        = "terms/"
	TerminationPrefix = "terminations/"
)

// Trainer is a second program for a contract. Its Observe also gives the critic's inputs, and a noisy twin of each
// input that has noise. Its Score gives the rewards and the terminations. The program that runs on a robot shares
// nothing with it.
type Trainer struct {
	*Controller
	// Critic describes the critic's inputs, and Scores the rewards and then the terminations.
	Critic []Layout
	Scores []*Term
	// Draws names the signals that hold unit noise, and gives the distribution of each.
	Draws map[string]pb.Noise_Distribution
	// Columns gives the clip's columns for each signal that a clip can supply.
	Columns map[string][]string
}

// ForTrainer checks the training section of a contract that Lower accepts, and builds the trainer's program.
func ForTrainer(c *pb.Contract, style Style) (*Trainer, finding.List) {
	view := contract.ForTrainer(c)
	if findings := contract.Validate(view); findings != nil {
		return nil, findings
	}
	l := newLowering(view, style)
	l.Features = []Feature{WithoutUnreadState}
	l.trainer = &Trainer{Controller: l.Controller, Draws: map[string]pb.Noise_Distribution{}}
	l.scored = l.newSensors(ir.Score)
	// A score compares with the reference of the moment.
	if !slices.Contains(l.Steps, 0) {
		l.Steps = slices.Insert(l.Steps, 0, 0)
	}
	_, findings := l.run(l.lowerInputs, l.lowerNoisyInputs, l.connectNetworks, l.keepRecurrentState, l.mapAction,
		l.lowerScore, l.lowerAction, l.lowerStateUpdates)
	if findings != nil {
		return nil, findings
	}
	l.trainer.Critic = l.Inputs[len(c.Inputs):len(view.Inputs)]
	l.trainer.Columns = l.clipColumns(l.observed, l.fresh, l.scored)
	return l.trainer, nil
}

// lowerNoisyInputs lowers each input with noise a second time, so that it has a history of its own.
func (l *lowering) lowerNoisyInputs() {
	for _, input := range l.Contract.Inputs {
		if !contract.IsNoisy(input) {
			continue
		}
		layout := l.lowerInput(input, true)
		if l.findings == nil {
			layout.Name = NoisyPrefix + input.Name
			layout.Port.Name = layout.Name
			l.Inputs = append(l.Inputs, layout)
		}
	}
}

// withNoise takes its draws as a signal, so that the program stays a pure function.
func (l *lowering) withNoise(n *ir.Node, term *pb.Term) *ir.Node {
	name := fmt.Sprintf("noise_%d", len(l.trainer.Draws))
	for l.signals[name] != nil {
		name += "_draw"
	}
	signal := &pb.Signal{
		Name:        name,
		Description: "unit noise for " + term.Name,
		Type:        pb.Signal_ARRAY,
		Shape:       []int64{int64(n.Shape.Size())},
	}
	l.signals[name] = signal
	l.Contract.Signals = append(l.Contract.Signals, signal)
	l.trainer.Draws[name] = term.Noise.Distribution
	draws := l.b.Reshape(l.observed.raw(signal), n.Shape...)
	size := ir.Named(l.b.Floats(term.Noise.Size...), term.Name+"_noise")
	return ir.Named(l.b.Apply(ir.Add, n, l.b.Apply(ir.Mul, draws, size)), "noisy_"+term.Name)
}

func (l *lowering) lowerScore() {
	training, b := l.Contract.Training, l.b
	stage := &ir.Stage{ID: ir.Score}
	give := func(name string, n *ir.Node) {
		port := &ir.Port{Name: name, DType: ir.Float32, Shape: n.Shape}
		stage.Outputs = append(stage.Outputs, ir.Output{Port: port, Value: n})
	}
	total := b.Floats(0)
	for _, reward := range training.Rewards {
		l.attempt(func() {
			n := l.score(reward, "training.rewards", (*scope).asNumbers, "one number, as from sum, mean or norm")
			l.keepFinite(stage, n, "reward "+reward.Name)
			give(TermPrefix+reward.Name, n)
			total = b.Apply(ir.Add, total, b.Apply(ir.Mul, n, b.Floats(reward.Weight)))
			ir.Hinted(total, "reward_up_to_"+reward.Name)
		})
	}
	if training.GetRewardsTimesDt() {
		total = b.Apply(ir.Mul, total, b.Floats(contract.Float(l.dt)))
	}
	give(RewardOutput, total)
	for _, termination := range training.Terminations {
		l.attempt(func() {
			n := l.score(termination, "training.terminations", (*scope).asTruths, "one condition, as from any or all")
			give(TerminationPrefix+termination.Name, b.Apply(ir.Cast, n))
		})
	}
	timedOut := b.Floats(0)
	if training.EpisodeTicks > 0 {
		lastTick := b.Ints(int(training.EpisodeTicks - 1))
		timedOut = b.Apply(ir.Cast, b.Apply(ir.LessEqual, lastTick, l.tick(ir.Act)))
	}
	give(TimedOutOutput, timedOut)
	l.scored.declare(stage)
	l.Program.Optional = append(l.Program.Optional, stage)
}

// score lowers a reward or a termination. convert gives it its type, and wanted words what it must then be.
func (l *lowering) score(score *pb.Score, section string, convert func(*scope, value) value, wanted string) *ir.Node {
	field := finding.Path(section, score.Name)
	s := l.newScope(field+".formula", scoring)
	s.steps = []int64{0}
	v, term := s.evaluateTerm(score.Term, field)
	v = convert(s, v)
	if v.node.Shape.Size() != 1 {
		s.failWith("it must give "+wanted, finding.Invalid, "the formula gives %s", v)
	}
	l.trainer.Scores = append(l.trainer.Scores, term)
	return ir.Named(l.b.Flatten(v.node), score.Name)
}
