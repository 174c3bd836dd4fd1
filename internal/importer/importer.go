// Package importer turns another project's config into a contract, or a URDF or MJCF into a robot.
package importer

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/lockstep/lockstep/internal/importer/beyondmimic"
	"github.com/lockstep/lockstep/internal/importer/draft"
	"github.com/lockstep/lockstep/internal/importer/holosoma"
	"github.com/lockstep/lockstep/internal/importer/isaaclab"
	"github.com/lockstep/lockstep/internal/importer/leapp"
	"github.com/lockstep/lockstep/internal/importer/lerobot"
	"github.com/lockstep/lockstep/internal/importer/mjcf"
	"github.com/lockstep/lockstep/internal/importer/protomotions"
	"github.com/lockstep/lockstep/internal/importer/rlsar"
	"github.com/lockstep/lockstep/internal/importer/source"
	"github.com/lockstep/lockstep/internal/importer/unitreegym"
	"github.com/lockstep/lockstep/internal/importer/unitreelab"
	"github.com/lockstep/lockstep/internal/importer/urdf"
)

// Result is an imported file, not yet written.
type Result struct {
	*draft.File
	Format  string
	IsRobot bool
	// Inputs lists every file that was read.
	Inputs []string
}

// Import reads a file. robotPath is a URDF or MJCF, or empty. name is what to call the result.
// What is wrong with a file comes back as a finding.List; any other error means that it could not be read.
func Import(path, robotPath, name string) (*Result, error) {
	r, name := &Result{}, draft.Identifier(name)
	var read func(string, *draft.Contract) error
	switch strings.ToLower(filepath.Ext(path)) {
	case ".urdf", ".xml", ".mjcf":
		if robotPath != "" {
			return nil, fmt.Errorf("%s is a robot itself, so --robot has no use", path)
		}
		return r, r.importRobot(path, name)
	case ".yaml", ".yml":
		read = r.readConfig
	case ".json":
		read = r.readLeRobot
	case ".onnx":
		read = r.readMetadata
	default:
		return nil, fmt.Errorf("%s: import reads a config (.yaml, .yml, .json), a model's metadata (.onnx) or a robot (.urdf, .xml, .mjcf)", path)
	}
	c, origin := &draft.Contract{}, filepath.Base(path)
	if robotPath != "" {
		robot, err := r.readRobot(robotPath)
		if err != nil {
			return nil, err
		}
		c.Robot, origin = *robot, origin+" and "+filepath.Base(robotPath)
	}
	r.Inputs = append(r.Inputs, path)
	err := read(path, c)
	if err == nil {
		r.File, err = c.File(name, r.Format+": "+origin)
	}
	return r, err
}

func (r *Result) importRobot(path, name string) error {
	robot, err := r.readRobot(path)
	if err != nil {
		return err
	}
	r.IsRobot = true
	r.File, err = robot.File(name, r.Format+": "+filepath.Base(path))
	return err
}

// ReadRobot reads a URDF or MJCF.
func ReadRobot(path string) (*draft.Robot, error) { return new(Result).readRobot(path) }

func (r *Result) readRobot(path string) (robot *draft.Robot, err error) {
	file, err := source.ReadXML(path)
	switch {
	case err != nil:
		return nil, err
	case file.Is("robot"):
		r.Format, r.Inputs, robot = "URDF", []string{path}, urdf.Read(file)
	case file.Is("mujoco"):
		if r.Inputs, err = mjcf.Expand(file); err != nil {
			return nil, err
		}
		r.Format, robot = "MJCF", mjcf.Read(file)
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
	{"unitree_rl_lab", unitreelab.Matches, unitreelab.Read},
	{"unitree_rl_gym", unitreegym.Matches, unitreegym.Read},
	{"ProtoMotions", protomotions.Matches, protomotions.Read},
	{"LEAPP", leapp.Matches, leapp.Read},
	{"Isaac Lab IO descriptors", isaaclab.Matches, isaaclab.Read},
}

func (r *Result) readConfig(path string, c *draft.Contract) error {
	file, err := source.ReadYAML(path)
	if err != nil {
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
		r.Format, r.Inputs = "rl_sar", append(r.Inputs, base)
		return err
	}
	file.Fail("has the keys of no format that import reads: unitree_rl_lab (joint_ids_map), unitree_rl_gym (kps), ProtoMotions (policy_inputs), LEAPP (models, pipeline), Isaac Lab (articulations) or rl_sar (joint_mapping)")
	return file.Err()
}

func (r *Result) readLeRobot(path string, c *draft.Contract) error {
	file, err := source.ReadYAML(path)
	if err != nil {
		return err
	}
	others, err := lerobot.Read(file, c)
	r.Format, r.Inputs = "LeRobot", append(r.Inputs, others...)
	return err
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
		r.Format, err = "Holosoma", holosoma.Read(model, metadata, c)
	default:
		metadata.Fail("has no metadata of BeyondMimic or mjlab (observation_names) or of Holosoma (dof_names): import the config beside the model")
	}
	return cmp.Or(metadata.Err(), err)
}
