// Package policy runs a stamped model on a robot.
//
// [Open] checks a model against the robot, and gives a [Controller]. A [Loop] drives the robot with
// it, on time and under guards. A program that keeps its own time calls [Controller.Tick].
package policy

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/model/stamp"
	"github.com/lockstep/lockstep/internal/runtime/network"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// QuaternionOrder is the order of a quaternion's components.
type QuaternionOrder string

// The orders.
const (
	WXYZ QuaternionOrder = "wxyz"
	XYZW QuaternionOrder = "xyzw"
)

// DefaultMaxBytes is the size of the largest model that is opened, unless the [Setup] says otherwise.
const DefaultMaxBytes = 256 << 20

// Setup is what a program knows of its robot, and expects of a model. [Open] refuses a model that disagrees.
type Setup struct {
	// Joints names the places of every per-joint array. It is required.
	Joints []string
	// Quaternion is the order in which the robot gives quaternions.
	// It is required if it gives any that the model needs.
	Quaternion QuaternionOrder
	// Signals names those that the robot fills in, such as "joint_pos" and "root_quat". It is required.
	// The controller draws the random signals that are not among them.
	Signals []string
	// Seed decides the values of those. The sequence goes on from one episode to the next.
	Seed uint64
	// Cameras lists the robot's, in any order. It must have those that the model needs.
	Cameras []Camera
	// Anchor is the body that the signals "ref.anchor_quat" and "ref.anchor_pos" describe.
	// It is required if the robot supplies one of them.
	Anchor string
	// Clip, if given, is a CSV file that supplies the reference, in place of the robot. It starts with each
	// episode, aligned to the robot's heading, and its last pose holds. One at another rate is resampled.
	Clip string
	// Simulated leaves out the deployment: signs, zeros, mounts, deployed gains, omitted delays and the publish filter.
	// Otherwise values are the hardware's own, and both orders must be those that the deployment states.
	Simulated bool
	// ControlHz, unless it is 0, is the rate that the model must run at. Give it if the program keeps its own time.
	ControlHz float64
	// StateHz, unless it is 0, is how often the robot's state is new. The model may not run more often.
	StateHz float64

	// SlowNetwork has a [Loop] go on playing chunks while the network runs.
	// The rows of a new chunk that are in the past by then are dropped. It is for a model of one network.
	SlowNetwork bool

	// Package, if given, is what Metadata returns in a generated package. The model must have that
	// package's fingerprint, and the package's deployment replaces the stamped one.
	Package map[string]string
	// Fingerprint, if given, is the one that the model must have.
	Fingerprint string

	// WithoutGuards gives a controller that neither blends in nor stops. No [Loop] runs one.
	WithoutGuards bool
	// ONNXRuntime is the path of that library, for a model that the built-in executor cannot run.
	// Unless given, it is that in the environment variable ONNXRUNTIME_LIB, or else the system's.
	ONNXRuntime string
	// MaxBytes replaces [DefaultMaxBytes].
	MaxBytes int64
}

// Refusal is why a model may not run on a robot.
type Refusal struct {
	// Kind is that of a finding of the lockstep command, such as "joint-order".
	Kind string
	Path string
	Err  error
}

func (r *Refusal) Error() string { return r.Err.Error() }
func (r *Refusal) Unwrap() error { return r.Err }

// Open loads a stamped model, and shows with its test vectors that this machine computes it correctly.
// Its error is a [*Refusal].
func Open(path string, setup Setup) (*Controller, error) {
	model, err := onnxfile.ReadUpTo(path, cmp.Or(setup.MaxBytes, DefaultMaxBytes))
	if err != nil {
		return nil, &Refusal{Kind: string(finding.Invalid), Path: path, Err: err}
	}
	controller, err := open(model, setup)
	if err == nil {
		return controller, nil
	}
	findings, ok := errors.AsType[finding.List](err)
	if !ok {
		return nil, &Refusal{Kind: string(finding.Invalid), Path: path, Err: fmt.Errorf("%s: %w", path, err)}
	}
	for _, f := range findings {
		f.File = cmp.Or(f.File, path)
	}
	return nil, &Refusal{Kind: string(findings[0].Kind), Path: path, Err: findings}
}

func open(model *onnxfile.Model, setup Setup) (*Controller, error) {
	lowered, err := setup.lower(model)
	if err != nil {
		return nil, err
	}
	var clip [][]float32
	if setup.Clip != "" {
		clip, err = readClip(setup.Clip, lowered)
		if err != nil {
			return nil, err
		}
	}
	binding, err := setup.bind(lowered)
	if err != nil {
		return nil, err
	}
	n, err := stamp.Network(lowered, model, network.Options{Library: setup.ONNXRuntime})
	if err != nil {
		return nil, err
	}
	controller := newController(lowered, binding, setup, n)
	err = stamp.ReplayVectors(model, n)
	if err == nil && lowered.Contract.Reference != nil {
		err = controller.prime()
	}
	if err != nil {
		n.Close()
		return nil, err
	}
	if clip != nil {
		controller.play(clip)
	}
	return controller, nil
}

// lower checks the contract in a model's stamp, and builds its program.
func (s Setup) lower(model *onnxfile.Model) (*lower.Controller, error) {
	c, refusal := stamp.Read(model)
	if refusal != nil {
		return nil, refusal.Err()
	}
	if err := s.expect(c); err != nil {
		return nil, err
	}
	if findings := contract.Validate(c); findings != nil {
		return nil, findings
	}
	if s.Simulated {
		c = contract.InSimulator(c, s.Joints)
	}
	features := []lower.Feature{lower.WithPlayer, lower.WithSignalsRead, lower.WithReferenceShown}
	if s.SlowNetwork {
		if len(c.Networks) > 0 {
			const cause = "the model has several networks, and only a sole one can run beside the ticks"
			const hint = "export them as one network, or leave this out, so that each tick waits for its networks"
			return nil, finding.New(finding.ChunkTiming, "Setup.SlowNetwork", cause).WithHint(hint).Err()
		}
		if c.Action.Chunk == nil || contract.PlayableRows(c.Action.Chunk) < 2 {
			const cause = "the model gives no chunk of actions that could be played while it runs"
			return nil, finding.New(finding.ChunkTiming, "Setup.SlowNetwork", cause).Err()
		}
		features = append(features, lower.WithLateChunks)
	}
	lowered, findings := lower.Lower(c, lower.ForTensors, features...)
	return lowered, findings.Err()
}

// expect compares the fingerprints that the program knows, and takes over its package's deployment.
func (s Setup) expect(c *pb.Contract) error {
	var generated *pb.Contract
	if s.Package != nil {
		var refusal *finding.Finding
		generated, refusal = stamp.ReadEntries(s.Package)
		if refusal != nil {
			const format = "Setup.Package is not what a generated package's Metadata returns: %s"
			return finding.New(refusal.Kind, "", format, refusal.Message).Err()
		}
	}
	actual := contract.Fingerprint(c)
	for _, expected := range []string{s.Fingerprint, s.Package[stamp.FingerprintKey]} {
		if expected != "" && expected != actual {
			const format = "the model was trained with another contract: " +
				"its fingerprint is %s, and this program's is %s"
			mismatch := finding.New(finding.MetadataGap, "", format, actual, expected)
			return mismatch.WithHint("lockstep diff says how they differ").Err()
		}
	}
	if generated != nil {
		c.Deployment, c.Robot = generated.Deployment, generated.Robot
	}
	return nil
}

// ReadContract gives the contract in a stamped model. A transport takes its motors and its bus from that.
func ReadContract(path string) (*pb.Contract, error) {
	model, err := onnxfile.ReadUpTo(path, DefaultMaxBytes)
	if err != nil {
		return nil, err
	}
	c, refusal := stamp.Read(model)
	if refusal != nil {
		return nil, fmt.Errorf("%s: %w", path, refusal.Err())
	}
	return c, contract.Validate(c).Err()
}

// HardwareSetup describes the robot of a contract's deployment, which supplies some signals.
func HardwareSetup(c *pb.Contract, signals ...string) Setup {
	order := cmp.Or(contract.Word(c.Deployment.Quaternion), string(WXYZ))
	return Setup{Joints: contract.MotorOrder(c), Quaternion: QuaternionOrder(order), Signals: signals}
}
