// Package importer turns another project's config into a contract, or a URDF or MJCF into a robot.
package importer

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/adopt/fromlog"
	"github.com/lockstep/lockstep/cmd/internal/adopt/importer/beyondmimic"
	"github.com/lockstep/lockstep/cmd/internal/adopt/importer/holosoma"
	"github.com/lockstep/lockstep/cmd/internal/adopt/importer/isaaclab"
	"github.com/lockstep/lockstep/cmd/internal/adopt/importer/leapp"
	"github.com/lockstep/lockstep/cmd/internal/adopt/importer/lerobot"
	"github.com/lockstep/lockstep/cmd/internal/adopt/importer/mjcf"
	"github.com/lockstep/lockstep/cmd/internal/adopt/importer/protomotions"
	"github.com/lockstep/lockstep/cmd/internal/adopt/importer/rlsar"
	"github.com/lockstep/lockstep/cmd/internal/adopt/importer/unitreegym"
	"github.com/lockstep/lockstep/cmd/internal/adopt/importer/unitreelab"
	"github.com/lockstep/lockstep/cmd/internal/adopt/importer/urdf"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/source"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/language/cuewrite"
	"github.com/lockstep/lockstep/internal/language/draft"
)

// Result is an imported file, not yet written.
type Result struct {
	*cuewrite.File
	Format  string
	IsRobot bool
	// UnnamedTensors tells that the tensors have the usual names, as the source gives none.
	UnnamedTensors bool
	// Inputs lists every file that was read.
	Inputs []string
	// Log says what a log showed. It is nil for any other source.
	Log *fromlog.Result
}

// Options are what the user adds to a source. Each may be empty.
type Options struct {
	// Name is what to call the result.
	Name string
	// Robot is the path of a URDF or MJCF, or the name of a ready robot.
	Robot string
	// Joints names the joints of a source that only numbers them, in its order. FileOrder alone stands for the robot's.
	Joints []string
	// Units are those of a LeRobot dataset, such as "degrees" and "gripper=0..100".
	Units []string
	// WhereTheyApply ignores an option that the source has no use for, as it may be meant for another.
	WhereTheyApply bool
}

// FileOrder is the value of Options.Joints that takes the joints in the order of the robot's file.
const FileOrder = "file"

// The formats that may only number their joints.
const (
	leRobot    = "LeRobot"
	leappName  = "LEAPP"
	unitreeLab = "unitree_rl_lab"
	unitreeGym = "unitree_rl_gym"
)

// command seals the files that are written here.
const command = "import"

// Import reads a file.
// What is wrong with a file comes back as a finding.List; any other error means that it could not be read.
func Import(path string, options Options) (*Result, error) {
	r := &Result{}
	name := cuewrite.Identifier(options.Name)
	var read func(string, *draft.Contract) error
	switch strings.ToLower(filepath.Ext(path)) {
	case ".urdf", ".xml", ".mjcf":
		if !options.WhereTheyApply && (options.Robot != "" || len(options.Joints)+len(options.Units) > 0) {
			return nil, fmt.Errorf("%s is a robot itself, so --robot, --joints and --units have no use", path)
		}
		return r, r.importRobot(path, name)
	case ".yaml", ".yml":
		read = r.readConfig
	case ".json":
		read = func(path string, c *draft.Contract) error { return r.readLeRobot(path, options.Units, c) }
	case ".onnx":
		read = r.readMetadata
	default:
		return nil, fmt.Errorf("%s: import reads a config (.yaml, .yml, .json), a model's metadata (.onnx), "+
			"a robot (.urdf, .xml, .mjcf) or a log", path)
	}
	c, err := r.start(options)
	if err != nil {
		return nil, err
	}
	r.Inputs = append(r.Inputs, path)
	if err := read(path, c); err != nil {
		return nil, err
	}
	if len(options.Units) > 0 && r.Format != leRobot && !options.WhereTheyApply {
		return nil, fmt.Errorf("%s is in radians, so --units has no use", path)
	}
	mayNumberJoints := slices.Contains([]string{leRobot, leappName, unitreeLab, unitreeGym}, r.Format)
	if len(options.Joints) > 0 && !mayNumberJoints && !options.WhereTheyApply {
		return nil, fmt.Errorf("%s names its joints, so --joints has no use", path)
	}
	return r, r.finish(c, path, options)
}

// ImportLog recovers a contract from the log at a path.
func ImportLog(path string, ticks *trace.Reader, options Options) (*Result, error) {
	if len(options.Joints)+len(options.Units) > 0 {
		return nil, fmt.Errorf("%s names its joints and is in SI units, so --joints and --units have no use", path)
	}
	r := &Result{}
	c, err := r.start(options)
	if err != nil {
		return nil, err
	}
	r.Format = "a log"
	r.Inputs = append(r.Inputs, path)
	c, r.Log, err = fromlog.Recover(ticks, c.Robot)
	if err != nil {
		return nil, err
	}
	return r, r.finish(c, path, options)
}

func (r *Result) finish(c *draft.Contract, path string, options Options) (err error) {
	origin := filepath.Base(path)
	if options.Robot != "" {
		origin += " and " + filepath.Base(options.Robot)
	}
	r.UnnamedTensors = c.UnnamedTensors
	r.File, err = c.File(cuewrite.Identifier(options.Name), command, r.origin(origin))
	return err
}

func (r *Result) origin(files string) string { return "Imported from " + r.Format + ": " + files + "." }

// start returns a contract with the user's robot and joints.
func (r *Result) start(options Options) (*draft.Contract, error) {
	c := &draft.Contract{}
	if options.Robot != "" {
		robot, err := r.findRobot(options.Robot)
		if err != nil {
			return nil, err
		}
		c.Robot = *robot
	}
	if slices.Equal(options.Joints, []string{FileOrder}) {
		if options.Robot == "" {
			return nil, fmt.Errorf("--joints %s needs --robot", FileOrder)
		}
		c.StatedOrder = c.Robot.JointNames()
		return c, nil
	}
	seen := map[string]bool{}
	for _, joint := range options.Joints {
		joint = strings.TrimSpace(joint)
		if joint == "" {
			return nil, errors.New(`--joints has an empty name. Write "-" for a motor number that is skipped`)
		}
		if seen[joint] && joint != contract.EmptySlot {
			return nil, fmt.Errorf("--joints lists %q twice", joint)
		}
		seen[joint] = true
		c.StatedOrder = append(c.StatedOrder, joint)
	}
	return c, nil
}

func (r *Result) importRobot(path, name string) error {
	robot, err := r.readRobot(path)
	if err != nil {
		return err
	}
	r.IsRobot = true
	r.File, err = robot.File(name, command, r.origin(filepath.Base(path)))
	return err
}

// findRobot takes a word that names no file for a ready robot's name.
func (r *Result) findRobot(name string) (*draft.Robot, error) {
	if _, err := os.Stat(name); err == nil || strings.ContainsAny(name, `./\`) {
		return r.readRobot(name)
	}
	ready := draft.ReadyRobots()
	names := lists.Map(ready, func(robot *draft.Robot) string { return robot.Name })
	if at := slices.Index(names, name); at >= 0 {
		return ready[at], nil
	}
	return nil, fmt.Errorf("--robot %s is no file and no ready robot. Those are: %s", name, strings.Join(names, ", "))
}

// ReadRobot reads a URDF or MJCF.
func ReadRobot(path string) (*draft.Robot, error) { return new(Result).readRobot(path) }

func (r *Result) readRobot(path string) (robot *draft.Robot, err error) {
	file, err := source.ReadXML(path)
	switch {
	case err != nil:
		return nil, err
	case file.Is("robot"):
		r.Format = "URDF"
		r.Inputs = []string{path}
		robot = urdf.Read(file)
	case file.Is("mujoco"):
		if r.Inputs, err = mjcf.Expand(file); err != nil {
			return nil, err
		}
		r.Format = "MJCF"
		robot = mjcf.Read(file)
	default:
		file.Fail("a URDF starts with <robot>, and an MJCF with <mujoco>")
	}
	return robot, file.Err()
}

var configFormats = []struct {
	name    string
	matches func(*source.Node) bool
	read    func(*source.Node, *draft.Contract)
}{
	{unitreeLab, unitreelab.Matches, unitreelab.Read},
	{unitreeGym, unitreegym.Matches, unitreegym.Read},
	{"ProtoMotions", protomotions.Matches, protomotions.Read},
	{"Isaac Lab IO descriptors", isaaclab.Matches, isaaclab.Read},
}

func (r *Result) readConfig(path string, c *draft.Contract) error {
	file, err := source.ReadYAML(path)
	if err != nil {
		return err
	}
	if leapp.Matches(file) {
		others, err := leapp.Read(file, c)
		r.Format = leappName
		r.Inputs = append(r.Inputs, others...)
		return err
	}
	for _, format := range configFormats {
		if format.matches(file) {
			r.Format = format.name
			format.read(file, c)
			return file.Err()
		}
	}
	if rlsar.Matches(file) {
		base, err := rlsar.Read(file, c)
		r.Format = "rl_sar"
		r.Inputs = append(r.Inputs, base)
		return err
	}
	file.Fail("has the keys of no format that import reads: unitree_rl_lab (joint_ids_map), unitree_rl_gym (kps), " +
		"ProtoMotions (policy_inputs), LEAPP (models, pipeline), Isaac Lab (articulations) or rl_sar (joint_mapping)")
	return file.Err()
}

func (r *Result) readLeRobot(path string, stated []string, c *draft.Contract) error {
	units, err := lerobot.ParseUnits(stated)
	if err != nil {
		return err
	}
	file, err := source.ReadYAML(path)
	if err != nil {
		return err
	}
	others, err := lerobot.Read(file, units, c)
	r.Format = leRobot
	r.Inputs = append(r.Inputs, others...)
	return err
}

// ReadsMetadata reports whether a model has the metadata of an exporter that Import knows.
func ReadsMetadata(model *onnxfile.Model) bool {
	metadata := source.Metadata(model)
	return beyondmimic.Matches(metadata) || holosoma.Matches(metadata)
}

func (r *Result) readMetadata(path string, c *draft.Contract) error {
	model, metadata, err := source.ReadModel(path)
	switch {
	case err != nil:
		return err
	case beyondmimic.Matches(metadata):
		r.Format = "BeyondMimic or mjlab"
		beyondmimic.Read(model, metadata, c)
	case holosoma.Matches(metadata):
		r.Format = "Holosoma"
		err = holosoma.Read(model, metadata, c)
	default:
		metadata.Fail("has no metadata of BeyondMimic or mjlab (observation_names) or of Holosoma (dof_names): " +
			"import the config beside the model")
	}
	return cmp.Or(metadata.Err(), err)
}
