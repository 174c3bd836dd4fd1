package lower

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/contract"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// unitSlack is how far a quaternion's squared length may be from 1: about 1% in length.
const unitSlack = 0.02

// signalSubject starts the subject of a signal's check.
const signalSubject = "signal "

// sensors turns one stage's signals, as the caller gives them, into the policy's conventions.
type sensors struct {
	*lowering
	stage      ir.StageID
	ports      map[string]*ir.Port
	jointsRead map[string]map[string]bool
}

func (l *lowering) newSensors(stage ir.StageID) *sensors {
	return &sensors{lowering: l, stage: stage, ports: map[string]*ir.Port{}, jointsRead: map[string]map[string]bool{}}
}

// SignalPort describes how a caller passes a signal.
func (c *Controller) SignalPort(signal *pb.Signal) *ir.Port {
	var width int
	switch signal.Type {
	case pb.Signal_PER_JOINT:
		width = len(c.Contract.Robot.Joints)
	case pb.Signal_VECTOR:
		width = 3
	case pb.Signal_QUATERNION:
		width = 4
	case pb.Signal_ARRAY:
		width = contract.Size(signal.Shape)
	}
	shape := ir.Shape{width}
	if signal.PerStep {
		shape = ir.Shape{len(c.Steps), width}
	} else if signal.PerBody {
		shape = ir.Shape{len(c.Contract.Training.Bodies), width}
	}
	return &ir.Port{
		Name:   signal.Name,
		Doc:    signal.Description,
		DType:  dtypes[signal.Dtype],
		Shape:  shape,
		Random: ir.Distribution(contract.Word(signal.Random)),
	}
}

// raw gives a signal as the caller gives it. All stages share one port for it.
func (s *sensors) raw(signal *pb.Signal) *ir.Node {
	if s.ports[signal.Name] == nil {
		if s.signalPorts[signal.Name] == nil {
			s.signalPorts[signal.Name] = s.SignalPort(signal)
		}
		s.ports[signal.Name] = s.signalPorts[signal.Name]
		s.jointsRead[signal.Name] = map[string]bool{}
		s.Used[signal.Name] = true
	}
	return s.b.Input(s.stage, s.ports[signal.Name])
}

// read gives a signal, cut to the joints and to the steps or bodies if it has such axes.
func (s *sensors) read(signal *pb.Signal, joints []string, wanted rows) value {
	v := value{node: s.raw(signal), unit: signal.Unit, frame: signal.Frame, labels: signal.Names}
	if signal.Type == pb.Signal_QUATERNION {
		v.node = s.unitQuaternion(signal)
	}
	if signal.Dtype == pb.DType_BOOL {
		v.kind = truths
	} else {
		v.node = s.b.Apply(ir.Cast, v.node)
	}
	if signal.PerStep || signal.PerBody {
		v.node = s.b.Pick(v.node, 0, s.rowIndices(wanted)...)
		v.rows = wanted
	}
	switch signal.Type {
	case pb.Signal_PER_JOINT:
		v.node = s.readJoints(signal, v.node, joints)
		v.labels, v.perJoint = joints, true
	case pb.Signal_VECTOR:
		v.node = s.unmount(signal, v.node)
		v.labels = xyz
	case pb.Signal_QUATERNION:
		v.node = s.unmount(signal, v.node)
		v.kind, v.to = quaternion, contract.World
	}
	// The hint is for languages in which the port has taken the name.
	ir.Hinted(ir.Named(v.node, signal.Name), "policy_"+signal.Name)
	return v
}

// rowIndices finds rows in a signal as the caller gives it.
func (s *sensors) rowIndices(wanted rows) (indices []int) {
	for _, step := range wanted.steps {
		index, _ := slices.BinarySearch(s.Steps, step)
		indices = append(indices, index)
	}
	for _, body := range wanted.bodies {
		indices = append(indices, slices.Index(s.Contract.Training.Bodies, body))
	}
	return indices
}

// unitQuaternion gives all rows of a signal in the order wxyz, and scaled to unit length.
func (s *sensors) unitQuaternion(signal *pb.Signal) *ir.Node {
	deployment := s.Contract.Deployment
	if len(deployment.Motors) > 0 && deployment.Quaternion == pb.Deployment_QUATERNION_ORDER_UNSTATED {
		failWith("write "+contract.Choices(deployment.Quaternion), finding.QuatOrder, "deployment.quaternion",
			"not stated: in which order does the hardware give %s?", signal.Name)
	}
	unit := s.call("normalize", s.wxyz(signal), s.squaredLength(signal))
	unit.AssumeBound(1 + unitSlack)
	return ir.Hinted(unit, "unit_"+signal.Name)
}

func (s *sensors) wxyz(signal *pb.Signal) *ir.Node {
	raw := s.raw(signal)
	return ir.Named(s.b.Gather(raw, len(raw.Shape)-1, s.quaternionPlaces), signal.Name+"_wxyz")
}

func (s *sensors) squaredLength(signal *pb.Signal) *ir.Node {
	return ir.Named(s.call("squared_length", s.wxyz(signal)), signal.Name+"_squares")
}

func (s *sensors) readJoints(signal *pb.Signal, raw *ir.Node, joints []string) *ir.Node {
	for _, joint := range joints {
		s.jointsRead[signal.Name][joint] = true
		// Only the IMU's mount reads a joint of the deployment, and a simulator has no use for that.
		index := s.jointIndex[joint]
		s.Needed[index] = !s.Contract.Robot.Joints[index].OfDeployment
	}
	n := s.fromCaller(raw, joints)
	if signal.Name == contract.JointPos {
		n = s.b.Apply(ir.Sub, n, s.motorZero(joints))
	}
	if signal.Name == contract.JointPos || signal.Name == contract.JointVel || signal.Name == contract.JointTorque {
		n = s.b.Apply(ir.Mul, n, s.motorSign(joints))
	}
	if signal.Name == contract.JointPos || signal.Name == contract.JointVel {
		n = s.b.Apply(ir.Div, n, s.motorScale(joints))
	}
	if len(joints) == 1 {
		ir.Named(n, joints[0]+strings.TrimPrefix(signal.Name, "joint"))
	}
	return n
}

// standard reads a signal that lowering itself needs. field is blamed if the contract lacks it.
func (s *sensors) standard(name, field string, joints ...string) *ir.Node {
	signal := s.signals[name]
	want := pb.Signal_PER_JOINT
	switch name {
	case contract.RootQuat:
		want = pb.Signal_QUATERNION
	case contract.RootPos:
		want = pb.Signal_VECTOR
	}
	if signal.GetType() != want || signal.PerStep {
		fail(finding.MetadataGap, field, "this needs the standard signal %s", name)
	}
	s.refusePrivileged(signal, field)
	return s.read(signal, joints, rows{}).node
}

// refusePrivileged lets a trainer's program pass, as the actor's formulas have been through here on their own.
func (l *lowering) refusePrivileged(signal *pb.Signal, field string) {
	switch {
	case l.trainer != nil:
	case signal.PerBody:
		const hint = "body_pos(NAME) and body_quat(NAME) compute a body's pose from the joints"
		failWith(hint, finding.PrivilegedSignal, field,
			"%s has a row for each body, and only the trainer may use such a signal", signal.Name)
	case signal.Source == pb.Signal_PRIVILEGED:
		hint := fmt.Sprintf(`if your robot does supply it, say so: signals: %q: source: "estimated"`, signal.Name)
		failWith(hint, finding.PrivilegedSignal, field,
			"%s is privileged: a simulator knows it and a robot does not, so the actor may not use it", signal.Name)
	}
}

// mount returns that of a signal's sensor, or nil.
func (c *Controller) mount(signal *pb.Signal) *pb.Mount {
	sensor := signal.Name
	if sensor == contract.RootQuat || sensor == contract.RootAngVel {
		sensor = contract.IMU
	}
	for _, mount := range c.Contract.Deployment.Mounts {
		if mount.Sensor == sensor {
			return mount
		}
	}
	return nil
}

// unmount takes a sensor's mounting out of its reading, on the robot.
func (s *sensors) unmount(signal *pb.Signal, reading *ir.Node) *ir.Node {
	mount := s.mount(signal)
	if mount == nil {
		return reading
	}
	sensorToBody := ir.Named(s.b.Floats(mount.QuatWxyz...), mount.Sensor+"_mount")
	var corrected *ir.Node
	if mount.Sensor != contract.IMU {
		corrected = s.call("rotate", sensorToBody, reading)
	} else {
		carrier := s.pose(mount.Body, pose{}, "deployment.mounts.imu")
		sensorToRoot := ir.Named(s.compose(carrier.quat, sensorToBody), "imu_to_root")
		if signal.Type == pb.Signal_QUATERNION {
			corrected = s.call("quat_mul", reading, s.call("conjugate", sensorToRoot))
		} else {
			corrected = s.b.Apply(ir.Sub, s.call("rotate", sensorToRoot, reading), carrier.spin())
		}
	}
	return s.b.Apply(ir.Select, s.onRobot, corrected, reading)
}

// declare gives a stage the ports that were read, and puts their checks ahead of its others.
func (s *sensors) declare(stage *ir.Stage) {
	var checks []ir.Check
	for _, name := range slices.Sorted(maps.Keys(s.ports)) {
		stage.Inputs = append(stage.Inputs, s.ports[name])
		if s.ports[name].DType != ir.Float32 {
			continue
		}
		check := s.signalCheck(s.signals[name])
		if !stage.ID.IsGuard() {
			check.Value, check.Joint = nil, nil
		}
		checks = append(checks, check)
	}
	stage.Checks = append(checks, stage.Checks...)
}

func (s *sensors) signalCheck(signal *pb.Signal) ir.Check {
	b := s.b
	raw := s.raw(signal)
	subject := signalSubject + signal.Name
	if signal.Type == pb.Signal_QUATERNION {
		// This fails for NaN and infinity too.
		squares := s.squaredLength(signal)
		excess := b.Apply(ir.Abs, b.Apply(ir.Sub, squares, b.Floats(1)))
		holds := ir.Hinted(b.Apply(ir.LessEqual, excess, b.Floats(unitSlack)), signal.Name+"_is_unit")
		return ir.Check{Holds: holds, Value: b.Apply(ir.Sqrt, squares), Subject: subject, Problem: ir.NotUnit}
	}
	joints := s.placeJoints
	read := s.jointsRead[signal.Name]
	if len(read) > 0 && len(read) < len(s.Needed) {
		// A caller need not fill in joints that nothing reads.
		isUnread := func(joint string) bool { return !read[joint] }
		names := slices.DeleteFunc(contract.Names(s.Contract.Robot.Joints), isUnread)
		raw = s.fromCaller(raw, names)
		joints = ir.Hinted(b.Ints(s.indices(names)...), "read_joints")
	}
	check := s.finiteCheck(raw, subject)
	check.Value = raw
	if signal.Type == pb.Signal_PER_JOINT {
		check.Joint = b.Broadcast(joints, raw.Shape)
	}
	return check
}
