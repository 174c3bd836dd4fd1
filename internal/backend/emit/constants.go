package emit

import (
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

// Constants gathers constants in the order in which generated code has them.
type Constants []Constant

// Add appends one.
func (all *Constants) Add(name, doc string, value any) {
	*all = append(*all, Constant{name, doc, value})
}

// AddTable appends a table, unless it is empty.
func (all *Constants) AddTable(name, doc string, table Table) {
	if len(table) > 0 {
		all.Add(name, doc, table)
	}
}

// constants leaves out what the contract does not state.
func constants(controller *lower.Controller) Constants {
	c := controller.Contract
	var all Constants
	all.Add("contract_name", "is the name of the contract.", c.Name)
	all.Add("fingerprint", "identifies all that the weights were trained with.", contract.Fingerprint(c))
	all.Add("deployment_fingerprint", "identifies the robot's set-up.", contract.DeploymentFingerprint(c))
	all.Add("control_hz", "is the number of ticks in a second.", contract.Float(contract.Rat(c.ControlHz)))
	all.Add("control_dt", "is the length of a tick in seconds.", contract.Float(contract.Dt(c)))
	if c.Deployment.PublishHz != nil {
		rate := contract.Float(contract.Rat(c.Deployment.PublishHz))
		all.Add("publish_hz", "is the number of commands to send to the motors in a second.", rate)
	}
	if c.Robot.Anchor != "" {
		all.Add("anchor", "is the body whose pose is compared with the reference.", c.Robot.Anchor)
	}
	if len(controller.Steps) > 0 {
		all.Add("reference_steps", "says how many ticks ahead each row of a per-step signal lies.", controller.Steps)
	}
	if controller.WarmUpTicks > 0 {
		const doc = "is the number of ticks before an episode whose signals the controller needs."
		all.Add("warm_up_ticks", doc, int64(controller.WarmUpTicks))
	}
	if len(c.Networks) > 0 {
		all.Add("networks", "lists the networks in the order that they run.", contract.Names(controller.Program.Networks()))
	}
	all.addOrders(c)
	all.addPerJoint(c)
	all.addShapes(controller)
	all.addTraining(c.Training)
	return all
}

func (all *Constants) addOrders(c *pb.Contract) {
	const jointsDoc = "lists the policy's joints in its order, then the robot's others. " +
		"The per-joint constants are in this order."
	all.Add("num_joints", "is the length of every per-joint array.", int64(len(c.Robot.Joints)))
	all.Add("joints", jointsDoc, contract.Names(c.Robot.Joints))
	if len(c.Deployment.Motors) > 0 {
		all.Add("motor_joints", "lists the joints in the hardware's order.", contract.MotorOrder(c))
		all.Add("motor_slots", "gives each motor's number on the hardware, in that order.", contract.MotorSlots(c))
		joints := contract.ByName(c.Robot.Joints)
		pose := stated(c.Deployment.Motors, func(motor *pb.Motor) *float64 {
			if position := contract.DefaultPosition(joints[motor.Joint]); position != nil {
				return new(contract.Reading(motor, *position))
			}
			return nil
		})
		if pose != nil {
			all.Add("motor_default_pose", "is the default pose as the motors read it, in the hardware's order.", pose)
		}
	}
	if order := contract.Word(c.Deployment.Quaternion); order != "" {
		all.Add("robot_quaternion_order", "is the order in which the hardware reports quaternions.", order)
	}
}

func (all *Constants) addPerJoint(c *pb.Contract) {
	add := func(name, doc string, of func(*pb.Joint) *float64) {
		if values := stated(c.Robot.Joints, of); values != nil {
			all.Add(name, doc, values)
		}
	}
	add("q0", "is the default pose.", contract.DefaultPosition)
	add("kp", "is the stiffness that the policy was trained with.", func(j *pb.Joint) *float64 { return j.Kp })
	add("kd", "is the damping that the policy was trained with.", func(j *pb.Joint) *float64 { return j.Kd })
	add("effort_limits", "is the torque limit of each joint.", func(j *pb.Joint) *float64 { return j.Effort })
	add("lower_limits", "is the lowest position of each joint.", contract.LowerLimit)
	add("upper_limits", "is the highest position of each joint.", contract.UpperLimit)

	driven := c.Action.Joints
	if len(driven) > 0 {
		all.Add("action_joints", "lists the joints that the action drives, in its order.", contract.Names(driven))
	}
	if scale := stated(driven, func(j *pb.DrivenJoint) *float64 { return j.Scale }); scale != nil {
		const doc = "is the action's scale, in the action's order. The controller or the network has applied it."
		all.Add("action_scale", doc, scale)
	}
}

func (all *Constants) addShapes(controller *lower.Controller) {
	c := controller.Contract
	var cameras, inputs, outputs Table
	for _, camera := range c.Cameras {
		cameras = append(cameras, Row{camera.Name, contract.CameraShape(camera)})
	}
	for _, input := range controller.Inputs {
		inputs = append(inputs, Row{input.Name, input.Shape})
	}
	for _, image := range c.Images {
		inputs = append(inputs, Row{image.Name, contract.ImageShape(image)})
	}
	for _, output := range c.Outputs {
		outputs = append(outputs, Row{output.Name, output.Shape})
	}
	all.AddTable("camera_shapes", "gives the rows, columns and channels of each camera's picture.", cameras)
	if c.Action.Chunk != nil {
		all.Add("chunk_horizon", "is the number of rows in a chunk.", c.Action.Chunk.Horizon)
	}
	all.Add("input_shapes", "gives the shape of each input tensor of the model.", inputs)
	all.Add("output_shapes", "gives the shape of each output tensor of the model.", outputs)
}

func (all *Constants) addTraining(training *pb.Training) {
	var physics, decimation, substeps Table
	for _, simulator := range training.Simulators {
		physics = append(physics, Row{simulator.Name, contract.Float(contract.Rat(simulator.PhysicsHz))})
		decimation = append(decimation, Row{simulator.Name, simulator.Decimation})
		substeps = append(substeps, Row{simulator.Name, simulator.Substeps})
	}
	all.AddTable("physics_hz", "gives each simulator's physics steps in a second.", physics)
	all.AddTable("decimation", "gives each simulator's physics steps in a tick.", decimation)
	all.AddTable("substeps", "gives each simulator's solver steps in a physics step.", substeps)
	if training.Gamma != nil {
		all.Add("gamma", "is the discount per tick.", *training.Gamma)
	}
	if training.GaeLambda != nil {
		all.Add("gae_lambda", "is the lambda of generalised advantage estimation.", *training.GaeLambda)
	}
	if training.EpisodeTicks > 0 {
		all.Add("episode_ticks", "is the length of an episode.", training.EpisodeTicks)
	}
	if training.RewardsTimesDt != nil {
		const doc = "tells whether each tick's reward is multiplied by the length of a tick."
		all.Add("rewards_times_dt", doc, *training.RewardsTimesDt)
	}
}

// stated lists a value of each item. It is nil unless there are items, and all have one.
func stated[T any](items []T, of func(T) *float64) []float32 {
	var values []float32
	for _, item := range items {
		value := of(item)
		if value == nil {
			return nil
		}
		values = append(values, float32(*value))
	}
	return values
}
