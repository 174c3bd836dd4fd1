package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/backend/bake"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/model/stamp"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func (a *app) bakeCommand() *cobra.Command {
	var joints []string
	var quaternion string
	var withoutGuards bool
	command := a.modelCommand("bake CONTRACT MODEL -o OUT", "Make one ONNX graph from raw signals to motor commands", func(job *modelJob) error {
		return job.convertONNX(func(model *onnxfile.Model) ([]byte, error) {
			caller, err := bakedFor(job.Contract, joints, strings.ToLower(quaternion))
			if err != nil {
				return nil, err
			}
			caller.Guarded = caller.OnRobot && !withoutGuards
			job.remark = fmt.Sprintf("\nbaked for %s: joints %s; quaternions %s",
				stamp.Baked{ForRobot: caller.OnRobot, Guards: caller.Guarded}, finding.Some(caller.Joints, 3), caller.QuaternionOrder())
			return bake.Model(job.Controller, model, caller, job.trainedHz)
		})
	})
	command.Flags().StringVar(&quaternion, "quat", "", "bake for a simulator with this quaternion `order`, wxyz or xyzw, and not for the robot")
	command.Flags().StringSliceVar(&joints, "joints", nil, "that simulator's joint `names`, if their order is not the policy's")
	command.Flags().BoolVar(&withoutGuards, "without-guards", false, "leave the stop, the guards, the blend and the torque limit out of a graph for the robot")
	return command
}

func bakedFor(c *pb.Contract, joints []string, quaternion string) (lower.Caller, error) {
	switch {
	case quaternion == "" && joints == nil && len(c.Deployment.Motors) > 0:
		return lower.Hardware(c), nil
	case quaternion == "" && joints == nil:
		return lower.Caller{}, errors.New("the contract does not state the robot's motors: give robot.motors or --deployment, or bake for a simulator with --quat")
	case quaternion != "wxyz" && quaternion != "xyzw":
		return lower.Caller{}, errors.New("a simulator's quaternion order is --quat wxyz or --quat xyzw")
	case joints == nil:
		joints = contract.Names(c.Robot.Joints)
	}
	return lower.Caller{Joints: joints, ScalarLast: quaternion == "xyzw"}, nil
}
