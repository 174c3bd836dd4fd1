package emit

import (
	"slices"

	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Constant is a fact of the contract that generated code offers.
type Constant struct {
	// Name is in snake case, and Doc completes a sentence that starts with it.
	Name, Doc string
	// Value is a string, bool, int64 or float64, a slice of string, int64 or float32, or a Table.
	Value any
}

// Table maps names to values of one type: int64, float64 or []int64. It is never empty.
type Table []Row

// Row is one entry of a table.
type Row struct {
	Key   string
	Value any
}

// constants leaves out what the contract does not state.
func constants(controller *lower.Controller) []Constant {
	c := controller.Contract
	var all []Constant
	add := func(stated bool, name, doc string, value any) {
		if stated {
			all = append(all, Constant{name, doc, value})
		}
	}
	add(true, "contract_name", "is the name of the contract.", c.Name)
	add(true, "fingerprint", "identifies all that the weights were trained with.", contract.Fingerprint(c))
	add(true, "deployment_fingerprint", "identifies the robot's set-up.", contract.DeploymentFingerprint(c))
	add(true, "control_hz", "is the number of ticks in a second.", contract.Float(contract.Rat(c.ControlHz)))
	add(true, "control_dt", "is the length of a tick in seconds.", contract.Float(contract.Dt(c)))
	if publish := c.Deployment.PublishHz; publish != nil {
		add(true, "publish_hz", "is the number of commands to send to the motors in a second.", contract.Float(contract.Rat(publish)))
	}
	add(c.Robot.Anchor != "", "anchor", "is the body whose pose is compared with the reference.", c.Robot.Anchor)
	add(len(controller.Steps) > 0, "reference_steps", "says how many ticks ahead each row of a per-step signal lies.", controller.Steps)
	add(true, "num_joints", "is the length of every per-joint array.", int64(len(c.Robot.Joints)))
	add(true, "joints", "lists the policy's joints in its order, then the robot's others. The per-joint constants are in this order.", contract.Names(c.Robot.Joints))
	add(len(c.Deployment.Motors) > 0, "motor_joints", "lists the joints in the hardware's order.", contract.MotorOrder(c))
	quaternion := contract.Word(c.Deployment.Quaternion)
	add(quaternion != "", "robot_quaternion_order", "is the order in which the hardware reports quaternions.", quaternion)
	perJoint := func(name, doc string, of func(*pb.Joint) *float64) {
		values, known := known(c.Robot.Joints, of)
		add(known, name, doc, values)
	}
	perJoint("q0", "is the default pose.", func(j *pb.Joint) *float64 { return &j.Q0 })
	perJoint("kp", "is the stiffness that the policy was trained with.", func(j *pb.Joint) *float64 { return j.Kp })
	perJoint("kd", "is the damping that the policy was trained with.", func(j *pb.Joint) *float64 { return j.Kd })
	perJoint("effort_limits", "is the torque limit of each joint.", func(j *pb.Joint) *float64 { return j.Effort })
	perJoint("lower_limits", "is the lowest position of each joint.", contract.LowerLimit)
	perJoint("upper_limits", "is the highest position of each joint.", contract.UpperLimit)
	add(len(c.Action.Joints) > 0, "action_joints", "lists the joints that the action drives, in its order.", contract.Names(c.Action.Joints))
	scale, stated := known(c.Action.Joints, func(j *pb.DrivenJoint) *float64 { return j.Scale })
	add(stated, "action_scale", "is the action's scale, in the action's order. The controller or the network has applied it.", scale)

	var inputs, outputs, physics, decimation, substeps Table
	for _, input := range controller.Inputs {
		inputs = append(inputs, Row{input.Name, input.Shape})
	}
	var pictures Table
	for _, image := range c.Images {
		inputs = append(inputs, Row{image.Name, contract.ImageShape(image)})
	}
	for _, camera := range c.Cameras {
		pictures = append(pictures, Row{camera.Name, []int64{camera.Height, camera.Width, 3}})
	}
	add(pictures != nil, "camera_shapes", "gives the rows, columns and channels of each camera's picture.", pictures)
	add(c.Action.Chunk != nil, "chunk_horizon", "is the number of rows in a chunk.", c.Action.Chunk.GetHorizon())
	for _, output := range c.Outputs {
		outputs = append(outputs, Row{output.Name, output.Shape})
	}
	add(true, "input_shapes", "gives the shape of each input tensor of the model.", inputs)
	add(true, "output_shapes", "gives the shape of each output tensor of the model.", outputs)

	training := c.Training
	for _, simulator := range training.Simulators {
		physics = append(physics, Row{simulator.Name, contract.Float(contract.Rat(simulator.PhysicsHz))})
		decimation, substeps = append(decimation, Row{simulator.Name, simulator.Decimation}), append(substeps, Row{simulator.Name, simulator.Substeps})
	}
	add(physics != nil, "physics_hz", "gives each simulator's physics steps in a second.", physics)
	add(physics != nil, "decimation", "gives each simulator's physics steps in a tick.", decimation)
	add(physics != nil, "substeps", "gives each simulator's solver steps in a physics step.", substeps)
	add(training.Gamma != nil, "gamma", "is the discount per tick.", training.GetGamma())
	add(training.GaeLambda != nil, "gae_lambda", "is the lambda of generalised advantage estimation.", training.GetGaeLambda())
	add(training.EpisodeTicks > 0, "episode_ticks", "is the length of an episode.", training.EpisodeTicks)
	add(training.RewardsTimesDt != nil, "rewards_times_dt", "tells whether each tick's reward is multiplied by the length of a tick.", training.GetRewardsTimesDt())
	return all
}

// known lists a value of each item, and reports whether there are items and all have one.
func known[T any](items []T, of func(T) *float64) ([]float32, bool) {
	if len(items) == 0 || slices.ContainsFunc(items, func(item T) bool { return of(item) == nil }) {
		return nil, false
	}
	values := make([]float32, len(items))
	for i, item := range items {
		values[i] = float32(*of(item))
	}
	return values, true
}
