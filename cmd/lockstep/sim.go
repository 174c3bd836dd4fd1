package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/cmd/internal/verify/sim"
	"github.com/lockstep/lockstep/cmd/internal/verify/sim/mujoco"
	"github.com/lockstep/lockstep/internal/base/atomicfile"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/scratch"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/output"
)

// simJob is one use of the command.
type simJob struct {
	*app
	command      *cobra.Command
	options      sim.Options
	trial        sim.Trial
	view         bool
	video, trace string
	margins      bool
	seeds        int
	only         []string
}

// The usual lengths of a run, and the longest.
const (
	runSeconds    = 20
	marginSeconds = 10
	mostSeconds   = 1e6
)

func (a *app) simCommand() *cobra.Command {
	job := &simJob{app: a}
	job.options.Signals, job.trial.Errors = map[string][]float64{}, sim.Errors{}
	job.command = &cobra.Command{
		Use:   "sim MODEL... SCENE",
		Short: "Run a stamped model in MuJoCo, or find how much error it survives",
		Example: "  lockstep sim walk.onnx scene.xml --command 0.5,0,0 --view\n" +
			"  lockstep sim dance.onnx g1.urdf --clip dance.csv --video dance.gif\n" +
			"  lockstep sim old.onnx new.onnx scene.xml --command 0.5,0,0 --margins",
		Args: argumentCount(2, math.MaxInt),
		RunE: job.run,
	}
	flags, options := job.command.Flags(), &job.options
	flags.Var((*numbersFlag)(&options.Command), "command", "the operator's command, as in 0.5,0,0")
	flags.StringVar(
		&options.Schedule,
		"commands",
		"",
		"a CSV `file` with a column t, and one for each part of the command",
	)
	flags.StringVar(&options.Clip, "clip", "", "the motion's CSV `file`, for a policy that tracks one")
	flags.Var(signalsFlag(options.Signals), "signal", "a constant for another signal of the policy. It may be repeated")
	flags.Float64Var(
		&job.trial.Seconds,
		"seconds",
		0,
		"the length of a run (default 20, 10 with --margins, no end with --view)",
	)
	flags.StringVar(&options.Keyframe, "keyframe", "", "start exactly in the scene's keyframe of this `name`")
	flags.Var(
		optionalFlag{&options.Armature},
		"armature",
		"the rotor's inertia at each joint in kg·m², which a URDF lacks",
	)
	flags.Var(
		optionalFlag{&options.FallHeight},
		"fall-height",
		"the root's height above the feet that counts as a fall, in m",
	)
	flags.BoolVar(&options.WithoutGuards, "without-guards", false, "run with no guards, no blend at the start and no stop")
	flags.Var(errorsFlag(job.trial.Errors), "with", "add an error, as in command-delay=40. It may be repeated")
	flags.Uint64Var(&job.trial.Seed, "seed", 0, "the seed of all that is random. Any but 0 also jolts the start")
	flags.BoolVar(&job.view, "view", false, "watch and steer in MuJoCo's viewer")
	flags.StringVar(&job.video, "video", "", "write a .gif or an .mp4 `file`")
	flags.StringVar(&job.trace, "trace", "", "write the run's trace to this `file`")
	flags.BoolVar(&job.margins, "margins", false, "find how much of each error the policy survives")
	flags.IntVar(&job.seeds, "seeds", 3, "with --margins, how many seeds must survive a level")
	flags.StringSliceVar(&job.only, "only", nil, "with --margins, the `errors` to search, as in command-delay,push")
	a.deploymentFlag(job.command)
	a.forceFlag(job.command)
	job.command.MarkFlagsMutuallyExclusive("command", "commands")
	return job.command
}

func (job *simJob) run(command *cobra.Command, args []string) error {
	models := args[:len(args)-1]
	job.options.Scene = args[len(args)-1]
	job.options.IsWatched = job.view || job.video != ""
	isGiven := command.Flags().Changed
	_, lastError := strconv.ParseFloat(job.options.Scene, 64)
	switch {
	case lastError == nil:
		return errors.New("put commas between the numbers of a flag, as in --command 0.5,0,0")
	case job.margins && (job.options.IsWatched || job.trace != ""):
		return errors.New("--view, --video and --trace are for one run, and --margins makes many. " +
			"To see one of those, give --with ERROR=SIZE in place of --margins")
	case !job.margins && (len(models) > 1 || isGiven("seeds") || isGiven("only")):
		return errors.New("several models, --seeds and --only go with --margins")
	case isGiven("seconds") && !(job.trial.Seconds > 0 && job.trial.Seconds <= mostSeconds):
		return fmt.Errorf("--seconds must be above 0, and at most %d", int(mostSeconds))
	case job.margins:
		return job.findMargins(models)
	}
	world, loaded, err := job.open(models[0])
	if err != nil {
		return err
	}
	defer world.Close()
	return job.runOnce(world, job.writer(loaded, job.options.Scene, job.options.Clip, job.options.Schedule))
}

func (job *simJob) open(model string) (*sim.World, *load.Loaded, error) {
	loaded, err := job.stampedModel(model)
	if err != nil {
		return nil, nil, err
	}
	world, err := sim.Open(loaded, job.options)
	if err == nil && job.trial.Seconds > 0 && job.trial.Seconds <= world.LastCommandTime() {
		const cut = "the run ends before the schedule's last command, which is at %g s"
		world.Notes = append(world.Notes, fmt.Sprintf(cut, world.LastCommandTime()))
	}
	return world, loaded, asFindings(err)
}

// stampedModel opens one that the runtime can run, with any deployment file.
func (a *app) stampedModel(path string) (*load.Loaded, error) {
	if !load.IsONNX(path) {
		return nil, fmt.Errorf("%s is no ONNX model. This command takes a stamped one: "+
			"make that with lockstep stamp CONTRACT EXPORT -o MODEL", path)
	}
	return load.Contract(path, a.deployment)
}

// asFindings gives the runtime's refusal of a model the words and the exit code of any other.
func asFindings(err error) error {
	findings, _ := errors.AsType[finding.List](err)
	for _, f := range findings {
		if f.Field == "Setup.Clip" {
			f.Field = "--clip"
		}
	}
	return err
}

// length gives that of a run, which has time for the schedule's last command.
func (job *simJob) length(world *sim.World, usual float64) float64 {
	const lastCommandSeconds = 2
	return cmp.Or(job.trial.Seconds, max(usual, world.LastCommandTime()+lastCommandSeconds))
}

var videoKind = output.Marked("a video that lockstep sim made", mujoco.FilmMark)

func (job *simJob) runOnce(world *sim.World, writer output.Writer) error {
	if err := cmp.Or(writer.Check(output.Trace("sim"), job.trace), writer.Check(videoKind, job.video)); err != nil {
		return err
	}
	trial := job.trial
	trial.Seconds = job.length(world, runSeconds)
	ctx, end := context.WithCancelCause(job.command.Context())
	defer end(nil)
	var err error
	if job.video != "" {
		if trial.Film, err = world.Offscreen(); err != nil {
			return err
		}
		defer trial.Film.Close()
		if err := trial.Film.StartFilm(job.video); err != nil {
			return err
		}
	}
	if job.view {
		if trial.Window, err = world.Viewer(); err != nil {
			return err
		}
		defer trial.Window.Close()
		trial.Seconds = cmp.Or(job.trial.Seconds, mostSeconds)
		// The first Ctrl-C closes the viewer.
		defer scratch.Intercept(func(interrupt os.Signal) bool {
			isFirst := interrupt == os.Interrupt && ctx.Err() == nil
			end(sim.ErrEnded)
			return isFirst
		})()
		job.command.PrintErrln("The viewer is open, and lists its keys. Close it, or press Ctrl-C, to see what happened.")
	}
	var spooled *spool
	if job.trace != "" {
		if spooled, err = newSpool(); err != nil {
			return err
		}
		defer spooled.remove()
		trial.Trace = spooled
	}
	outcome, err := world.Run(ctx, trial)
	if err != nil {
		return asFindings(err)
	}
	job.sayOutcome(world, outcome)
	return job.writeFiles(writer, trial.Film, spooled)
}

func (job *simJob) writeFiles(writer output.Writer, film *mujoco.Display, spooled *spool) error {
	var files []output.File
	if spooled != nil {
		if err := spooled.rewind(); err != nil {
			return err
		}
		files = append(
			files,
			output.File{File: atomicfile.File{Path: job.trace, More: spooled.file}, Kind: output.Trace("sim")},
		)
	}
	if film != nil {
		video, err := film.EndFilm()
		if err != nil {
			return err
		}
		files = append(files, output.Of(videoKind, job.video, video))
	}
	if err := writer.Write(files...); err != nil {
		return err
	}
	for _, file := range files {
		job.say("wrote %s", file.Path)
	}
	return nil
}

// spool is a temporary file for a trace, which may be too long for memory. Its Writer keeps the first error.
type spool struct {
	*bufio.Writer
	file *os.File
}

func newSpool() (*spool, error) {
	dir, err := scratch.Dir()
	if err != nil {
		return nil, err
	}
	file, err := os.Create(filepath.Join(dir, "trace.jsonl"))
	return &spool{bufio.NewWriterSize(file, 1<<16), file}, err
}

func (s *spool) rewind() error {
	if err := s.Flush(); err != nil {
		return err
	}
	_, err := s.file.Seek(0, io.SeekStart)
	return err
}

func (s *spool) remove() {
	_ = s.file.Close() // it has been copied, or is not wanted
	_ = scratch.Remove(filepath.Dir(s.file.Name()))
}
