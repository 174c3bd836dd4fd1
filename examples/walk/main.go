//go:build unix

// Command walk runs a stamped model in MuJoCo, through the loop that would run it on a robot.
//
//	MUJOCO_LIB=/path/to/libmujoco.so go run ./examples/walk -trace walk.jsonl stamped.onnx scene.xml
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"math"
	"os"
	"os/signal"
	"time"

	"github.com/lockstep/lockstep/policy"
)

var errFinished = errors.New("the time is up")

// walk returns an error if a guard has stopped the robot. The loop runs on to the end, and sends the stop.
func walk(
	ctx context.Context, controller *policy.Controller, robot policy.Robot, clock policy.Clock, length time.Duration,
) (stopped error) {
	ctx, finish := context.WithCancelCause(ctx)
	defer finish(nil)
	loop, err := policy.NewLoop(controller, robot, policy.LoopOptions{
		Clock: clock,
		OnTick: func(stamps policy.Stamps) {
			if stamps.Due >= length {
				finish(errFinished)
			}
		},
		OnStop: func(reason error) {
			if !errors.Is(reason, errFinished) {
				stopped = fmt.Errorf("stopped at %.2f s: %w", clock.Now().Seconds(), reason)
			}
		},
	})
	if err != nil {
		return err
	}
	_ = loop.Run(ctx) // OnStop has been given the reason
	return stopped
}

func run(args []string, stdout io.Writer) (err error) {
	flags := flag.NewFlagSet("walk [flags] STAMPED.onnx SCENE.xml", flag.ExitOnError)
	library := flags.String("mujoco", os.Getenv("MUJOCO_LIB"),
		"the `path` of MuJoCo's shared library, in place of MUJOCO_LIB")
	length := flags.Duration("for", 20*time.Second, "how long to walk")
	vx := flags.Float64("vx", 0.5, "m/s forward")
	vy := flags.Float64("vy", 0, "m/s to the left")
	yawRate := flags.Float64("yaw-rate", 0, "rad/s to the left")
	fingerprint := flags.String("fingerprint", "", "refuse a model that has another")
	clip := flags.String("clip", "", "play this CSV `file` as a tracker's reference")
	tracePath := flags.String("trace", "", "record the run in this new `file`")
	_ = flags.Parse(args) // it exits on an error
	if flags.NArg() != 2 || *library == "" {
		flags.Usage()
		return errors.New("give a model, a scene, and MuJoCo's library, which is in the folder of its Python package")
	}
	clock := &policy.SimulatedClock{}
	robot, err := newSimulator(*library, flags.Arg(1), clock)
	if err != nil {
		return err
	}
	robot.operator = [3]float32{float32(*vx), float32(*vy), float32(*yawRate)}
	setup := robot.setup()
	setup.Fingerprint, setup.Clip = *fingerprint, *clip
	controller, err := policy.Open(flags.Arg(0), setup)
	if err != nil {
		return err
	}
	defer controller.Close()
	if *tracePath != "" {
		file, failure := os.OpenFile(*tracePath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if failure != nil {
			return failure
		}
		recorder, failure := controller.Record(file)
		if failure != nil {
			return failure
		}
		defer func() { err = errors.Join(err, recorder.Close(), file.Close()) }()
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	start := robot.root()
	stopped := walk(ctx, controller, robot, clock, *length)
	end := robot.root()
	distance := math.Hypot(end[0]-start[0], end[1]-start[1])
	_, err = fmt.Fprintf(stdout, "walked %.2f m in %.1f s, and the root is at %.2f m (%s)\n",
		distance, clock.Now().Seconds(), end[2], controller.Executor())
	return errors.Join(stopped, err)
}

func main() {
	log.SetFlags(0)
	if err := run(os.Args[1:], os.Stdout); err != nil {
		log.Fatal(err)
	}
}
