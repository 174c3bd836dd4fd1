package load

import (
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/contract/formula"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	"github.com/lockstep/lockstep/internal/language/resolve"
	"github.com/lockstep/lockstep/internal/language/retime"
	"github.com/lockstep/lockstep/internal/language/spec"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

// Fragment says what a file lacks of a whole contract. It can be compared, but not run.
type Fragment struct {
	// Section is "robot" or "deployment" for a file that holds only that, and empty for a contract with holes.
	Section string
	// Holes have stand-ins in the contract, which mean nothing.
	Holes finding.List
	// Removed lists the paths that a deployment file sets to null.
	Removed []string
}

// The sections that a file may hold alone.
const (
	RobotSection      = "robot"
	DeploymentSection = "deployment"
)

// AsFarAsKnown is Contract, but also takes a contract with holes, a robot or a deployment file, as a Fragment.
func (f *File) AsFarAsKnown() (*Loaded, error) {
	if f.source == nil {
		return f.Contract()
	}
	l := &Loaded{Sources: finding.Sources{"": {Position: finding.Position{File: f.Path}}}}
	switch {
	case f.IsDeployment():
		return l.unless(l.fromDeployment(f))
	case f.IsRobot():
		return l.unless(l.fromRobot(f))
	}
	root, err := l.layers(f.source)
	if err != nil {
		return nil, err
	}
	if holes := spec.Holes(root); holes != nil {
		l.Fragment = &Fragment{Holes: holes}
		return l.unless(l.fromDraft(spec.Definition("#Contract").WithoutHoles(root)))
	}
	return l.unless(l.fromCUE(root))
}

func (l *Loaded) fromDeployment(file *File) error {
	source, err := deploymentOf(file.source)
	if err != nil {
		return err
	}
	c, removed, findings := resolve.DeploymentAlone(source, l.Sources)
	l.Files = []string{file.Path}
	l.Fragment = &Fragment{Section: DeploymentSection, Removed: removed}
	l.Controller = &lower.Controller{Contract: c}
	return findings.Err()
}

func (l *Loaded) fromRobot(file *File) error {
	schema, robot := spec.Definition(cuetree.RobotDefinition), file.source.Get(cuetree.RobotDefinition)
	l.Files = []string{file.Path}
	l.Fragment = &Fragment{Section: RobotSection, Holes: spec.Holes(robot)}
	robot = schema.WithoutHoles(robot)
	if findings := schema.Check(robot); findings != nil {
		return findings
	}
	c, findings := resolve.RobotAlone(robot, l.Sources)
	l.Controller = &lower.Controller{Contract: c}
	return findings.Err()
}

// fromDraft resolves a contract whose holes have stand-ins. With those, it need not be valid, so it is not lowered.
func (l *Loaded) fromDraft(root *cuetree.Node) error {
	if err := checkContract(root); err != nil {
		return err
	}
	c, controlHz, findings := resolve.Draft(root, l.Sources)
	if findings != nil {
		return findings
	}
	l.robot = root.Get("robot")
	l.Controller = uncompiled(c)
	l.canonicalize()
	return retime.To(c, controlHz, root.Get("time").Get("round").True()).Err()
}

// uncompiled tells what it can of a contract without lowering it. A term's Width is 0 unless its lists show it.
func uncompiled(c *pb.Contract) *lower.Controller {
	controller := &lower.Controller{Contract: c, Used: mentioned(c)}
	for _, input := range c.Inputs {
		layout := lower.Layout{Name: input.Name, Shape: input.Shape}
		for i, source := range input.Terms {
			term := &lower.Term{Term: source, UsesJoints: true, UsesSteps: true}
			term.Field = finding.Item(finding.Path("inputs", input.Name)+".terms", i)
			if width := max(len(source.Scale), len(source.Clip)); width > 1 {
				term.Width = width
			}
			joints := source.Joints
			if len(joints) == 0 {
				joints = c.PolicyJoints
			}
			if term.Width == len(joints) {
				term.Labels, term.PerJoint = joints, true
			}
			layout.Terms = append(layout.Terms, term)
		}
		controller.Inputs = append(controller.Inputs, layout)
	}
	return controller
}

// mentioned marks each name in a contract's formulas, such as q0 or ref.joint_pos.
func mentioned(c *pb.Contract) map[string]bool {
	names := map[string]bool{}
	for _, text := range contract.Formulas(c) {
		contract.EachPart(*text, nil, func(part *formula.Expr) { names[spelling(part)] = true })
	}
	return names
}
