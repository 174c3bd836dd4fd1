package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/backend/bake"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/model/stamp"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// bakeFlags says what a graph is for.
type bakeFlags struct {
	joints        []string
	quaternion    string
	withoutGuards bool
}

func (a *app) bakeCommand() *cobra.Command {
	b := &bakeFlags{}
	command := &cobra.Command{
		Use:     "bake CONTRACT MODEL... -o OUT",
		Short:   "Make one ONNX graph that takes sensor readings and gives motor commands",
		Example: "  lockstep bake walk.cue policy.onnx -o baked.onnx",
		Args:    argumentCount(2, 1+contract.MaxNetworks),
	}
	a.onModel(command, b.run)
	flags := command.Flags()
	flags.StringVar(&b.quaternion, "quat", "",
		"bake for a simulator with this quaternion `order`, wxyz or xyzw, and not for the robot")
	flags.StringSliceVar(&b.joints, "joints", nil, "that simulator's joint `names`, if their order is not the policy's")
	flags.BoolVar(&b.withoutGuards, "without-guards", false,
		"leave the stop, the guards, the blend and the torque limit out of a graph for the robot")
	return command
}

func (b *bakeFlags) run(job *modelJob) error {
	return job.writeONNX(func() (io.Reader, error) {
		model, err := job.wholeModel()
		if err != nil {
			return nil, err
		}
		caller, err := bakedFor(job.Contract, b.joints, strings.ToLower(b.quaternion))
		if err != nil {
			return nil, err
		}
		caller.Guarded = caller.OnRobot && !b.withoutGuards
		target := stamp.Baked{ForRobot: caller.OnRobot, Guards: caller.Guarded}
		job.remark += fmt.Sprintf("\nbaked for %s: joints %s; quaternions %s",
			target, cmp.Or(finding.Some(caller.Joints, 3), "none"), caller.QuaternionOrder())
		if job.Program.Publish != nil {
			job.remark += "\nthe command changes between ticks: run the graph for each one, with the input publish set"
		}
		baked, err := bake.Model(job.Controller, model, caller, job.options)
		return baked.Reader(), err
	})
}

func bakedFor(c *pb.Contract, joints []string, quaternion string) (lower.Caller, error) {
	switch {
	case quaternion == "" && joints == nil && len(c.Deployment.Motors) > 0:
		return lower.Hardware(c), nil
	case quaternion == "" && joints == nil:
		return lower.Caller{}, errors.New("the contract does not state the robot's motors: " +
			"give robot.motors or --deployment, or bake for a simulator with --quat")
	case quaternion != "wxyz" && quaternion != "xyzw":
		return lower.Caller{}, errors.New("a simulator's quaternion order is --quat wxyz or --quat xyzw")
	case joints == nil:
		joints = contract.Names(c.Robot.Joints)
	}
	return lower.Caller{Joints: joints, ScalarLast: quaternion == "xyzw"}, nil
}
