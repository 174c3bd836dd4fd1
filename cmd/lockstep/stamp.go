package main

import (
	"errors"
	"fmt"
	"math/big"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/gen/lower"
	"github.com/lockstep/lockstep/internal/bake"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/finding"
	"github.com/lockstep/lockstep/internal/formula"
	"github.com/lockstep/lockstep/internal/load"
	"github.com/lockstep/lockstep/internal/onnxfile"
	"github.com/lockstep/lockstep/internal/stamp"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// rateFlag is an exact rate, such as 50 or 100/3.
type rateFlag struct{ hz *big.Rat }

func (f *rateFlag) Type() string   { return "rate" }
func (f *rateFlag) String() string { return "" }

func (f *rateFlag) Set(text string) error {
	expr, err := formula.Parse(text)
	if err != nil || expr.Exact() == nil || expr.Exact().Sign() <= 0 {
		return fmt.Errorf("%q is not a rate such as 50 or 100/3", text)
	}
	f.hz = expr.Exact()
	return nil
}

// modelCommand returns a command that makes a new model of a contract and a model. convert also returns a line to print.
func (a *app) modelCommand(use, short string, convert func(*lower.Controller, *onnxfile.Model, *big.Rat) ([]byte, string, error)) *cobra.Command {
	var out string
	var trained rateFlag
	command := a.contractCommand(use, short, 2, func(loaded *load.Loaded, args []string) error {
		model, err := onnxfile.Read(args[0])
		if err != nil {
			return err
		}
		data, remark, err := convert(loaded.Controller, model, trained.hz)
		if findings, ok := errors.AsType[finding.List](err); ok {
			return loaded.Sources.Locate(findings)
		} else if err != nil {
			return err
		}
		if err := writeOutput(out, ".onnx", data, append(loaded.Files, model.Path)); err != nil {
			return err
		}
		fingerprint, deployment := contract.Fingerprint(loaded.Contract), contract.DeploymentFingerprint(loaded.Contract)
		a.result = map[string]string{"model": out, "fingerprint": fingerprint, "deployment_fingerprint": deployment}
		a.say("wrote %s, fingerprint %s, deployment %s%s", out, fingerprint, deployment, remark)
		return nil
	})
	outputFlag(command, &out, "the new model's `file`")
	command.Flags().Var(&trained, "trained-hz", "confirm the control rate that the weights were trained at")
	return command
}

func (a *app) stampCommand() *cobra.Command {
	return a.modelCommand("stamp CONTRACT MODEL -o OUT", "Check a model against a contract, and write the contract into its metadata",
		func(controller *lower.Controller, model *onnxfile.Model, trainedHz *big.Rat) ([]byte, string, error) {
			stamped, err := stamp.Apply(controller, model, trainedHz)
			if stamped.Untested != nil {
				return stamped.File, "\nit has no test vectors, so Go's package policy will refuse it: " + stamped.Untested.Error(), err
			}
			return stamped.File, "", err
		})
}

func (a *app) bakeCommand() *cobra.Command {
	var joints []string
	var quaternion string
	command := a.modelCommand("bake CONTRACT MODEL -o OUT", "Make one ONNX graph from raw signals to motor commands",
		func(controller *lower.Controller, model *onnxfile.Model, trainedHz *big.Rat) ([]byte, string, error) {
			caller, err := bakedFor(controller.Contract, joints, strings.ToLower(quaternion))
			if err != nil {
				return nil, "", err
			}
			data, err := bake.Model(controller, model, caller, trainedHz)
			return data, fmt.Sprintf("\nbaked for %s: joints %s; quaternions %s", map[bool]string{true: "the robot, without guards", false: "a simulator"}[caller.OnRobot],
				finding.Some(caller.Joints, 3), caller.QuaternionOrder()), err
		})
	command.Flags().StringVar(&quaternion, "quat", "", "bake for a simulator with this quaternion `order`, wxyz or xyzw, and not for the robot")
	command.Flags().StringSliceVar(&joints, "joints", nil, "that simulator's joint `names`, if their order is not the policy's")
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
