package lower

import (
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Caller says whose conventions a controller speaks.
type Caller struct {
	Joints     []string
	ScalarLast bool
	// OnRobot applies the deployment layer. Use Hardware for that.
	OnRobot bool
	// Guarded asks for the guards and the blend.
	Guarded bool
}

// QuaternionOrder spells the caller's order as a trace or a stamp does.
func (c Caller) QuaternionOrder() string {
	if c.ScalarLast {
		return "xyzw"
	}
	return "wxyz"
}

// Hardware is the contract's robot as a caller. It has no joints if the contract does not state the motors.
func Hardware(c *pb.Contract) Caller {
	return Caller{
		Joints:     contract.MotorOrder(c),
		ScalarLast: c.Deployment.Quaternion == pb.Deployment_XYZW,
		OnRobot:    true,
	}
}

// Bind matches a caller's joints with the contract's, by name.
func (c *Controller) Bind(caller Caller) (ir.Binding, error) {
	places, err := ir.Places(contract.Names(c.Contract.Robot.Joints), c.Needed, caller.Joints)
	return ir.Binding{Places: places, ScalarLast: caller.ScalarLast, OnRobot: caller.OnRobot}, err
}

// binding is what a controller is told when it is built. One program serves simulators and
// the robot: the deployment layer is a choice between constants, made once.
type binding struct {
	jointPlaces, placeJoints, quaternionPlaces, inOrder, onRobot *ir.Node

	motors map[string]*pb.Motor
}

func (l *lowering) declareBinding() {
	input := func(name string, dtype ir.DType, size int) *ir.Node {
		port := &ir.Port{Name: name, DType: dtype, Shape: ir.Shape{size}}
		l.Program.Bind.Inputs = append(l.Program.Bind.Inputs, port)
		// Python makes a number of an array of one index, and that needs a name beside the port's.
		if dtype == ir.Int64 && size == 1 {
			name = "only_" + strings.TrimSuffix(name, "s")
		}
		return ir.Named(l.b.Input(ir.Bind, port), name)
	}
	joints := len(l.Contract.Robot.Joints)
	l.binding = binding{
		jointPlaces:      input(ir.JointPlaces, ir.Int64, joints),
		placeJoints:      input(ir.PlaceJoints, ir.Int64, joints),
		quaternionPlaces: input(ir.QuaternionPlaces, ir.Int64, 4),
		inOrder:          input(ir.InOrder, ir.Bool, 1),
		onRobot:          input(ir.OnRobot, ir.Bool, 1),
		motors:           contract.Motors(l.Contract),
	}
}

// deployed is a per-joint constant that has other values on the robot.
func (l *lowering) deployed(
	name string, joints []string, simulated func(*pb.Joint) float64, onRobot func(*pb.Motor) *float64,
) *ir.Node {
	simulator := l.perJoint(name, joints, simulated)
	robot := func(joint *pb.Joint) float64 {
		motor := l.motors[joint.Name]
		if motor == nil || onRobot(motor) == nil {
			return simulated(joint)
		}
		return *onRobot(motor)
	}
	differs := func(joint *pb.Joint) bool { return robot(joint) != simulated(joint) }
	if !slices.ContainsFunc(elementsAt(l.Contract.Robot.Joints, l.indices(joints)), differs) {
		return simulator
	}
	return ir.Named(l.b.Apply(ir.Select, l.onRobot, l.perJoint("robot_"+name, joints, robot), simulator), name)
}

func motorKp(motor *pb.Motor) *float64 { return motor.Kp }
func motorKd(motor *pb.Motor) *float64 { return motor.Kd }

func (l *lowering) motorSign(joints []string) *ir.Node {
	simulated := func(*pb.Joint) float64 { return 1 }
	return l.deployed("sign", joints, simulated, func(motor *pb.Motor) *float64 { return &motor.Sign })
}

// motorScale is each motor's units in one of its joint's.
func (l *lowering) motorScale(joints []string) *ir.Node {
	simulated := func(*pb.Joint) float64 { return 1 }
	return l.deployed("motor_scale", joints, simulated, func(m *pb.Motor) *float64 { return new(contract.MotorScale(m)) })
}

// inMotorUnits takes a distance or a speed of each of the robot's joints, in the caller's order.
func (l *lowering) inMotorUnits(n *ir.Node) *ir.Node {
	if !slices.ContainsFunc(l.Contract.Deployment.Motors, func(motor *pb.Motor) bool { return motor.Scale != 0 }) {
		return n
	}
	return l.b.Apply(ir.Mul, n, l.toCaller(l.motorScale(contract.Names(l.Contract.Robot.Joints))))
}

func (l *lowering) motorZero(joints []string) *ir.Node {
	simulated := func(*pb.Joint) float64 { return 0 }
	return l.deployed("zero", joints, simulated, func(motor *pb.Motor) *float64 { return &motor.Zero })
}

// fromCaller picks joints out of an array in the caller's order.
func (l *lowering) fromCaller(x *ir.Node, joints []string) *ir.Node {
	name := "read_places"
	if len(joints) == 1 {
		name = joints[0] + "_place"
	}
	indices := l.b.Ints(l.indices(joints)...)
	places := ir.Named(l.b.Gather(l.jointPlaces, 0, indices), name)
	if places == l.jointPlaces {
		return l.b.Permute(x, len(x.Shape)-1, places, l.inOrder)
	}
	return l.b.Gather(x, len(x.Shape)-1, places)
}

// toCaller puts a value for each of the robot's joints in the caller's order.
func (l *lowering) toCaller(x *ir.Node) *ir.Node { return l.b.Permute(x, 0, l.placeJoints, l.inOrder) }
