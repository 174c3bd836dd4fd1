package load

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/weights"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	"github.com/lockstep/lockstep/internal/language/resolve"
	"github.com/lockstep/lockstep/internal/language/spec"
)

// File is one that has been read, and not yet checked. It is CUE, an ONNX model or other weights.
type File struct {
	Path    string
	Model   *onnxfile.Model
	Weights *weights.File
	source  *cuetree.Node
}

// IsCUE reports whether a path is that of a contract's source.
func IsCUE(path string) bool { return strings.EqualFold(filepath.Ext(path), ".cue") }

// IsONNX reports whether a path is that of an ONNX model.
func IsONNX(path string) bool { return strings.EqualFold(filepath.Ext(path), ".onnx") }

// Read reads a file of any of the kinds that may hold a contract.
func Read(path string) (file *File, err error) {
	file = &File{Path: path}
	switch {
	case IsCUE(path):
		return ReadCUE(path)
	case IsONNX(path):
		file.Model, err = onnxfile.Read(path)
	case weights.Matches(path):
		file.Weights, err = weights.Read(path)
	default:
		err = fmt.Errorf("%s: a contract is a .cue file or a stamped model: .onnx, %s",
			path, strings.Join(weights.Extensions, ", "))
	}
	return file, err
}

// ReadCUE is Read for a file that is CUE whatever its name.
func ReadCUE(path string) (*File, error) {
	return evaluated(path, func() (*cuetree.Node, error) { return cuetree.Evaluate(path) })
}

// ReadText is ReadCUE for a text that is not stored under its name.
func ReadText(path string, text []byte) (*File, error) {
	return evaluated(path, func() (*cuetree.Node, error) { return cuetree.EvaluateText(path, text) })
}

func evaluated(path string, evaluate func() (*cuetree.Node, error)) (*File, error) {
	// These are needed next, and take no time if they are read while another process evaluates the file.
	go spec.Definition("#Contract")
	go resolve.Standard()
	source, err := evaluate()
	return &File{Path: path, source: source}, err
}

// IsDeployment reports whether a file holds a deployment, and no contract.
func (f *File) IsDeployment() bool {
	return f.source.Get("deployment") != nil && f.source.Get("contract") == nil && f.source.Get("extends") == nil
}

// IsRobot reports whether a file holds only a robot.
func (f *File) IsRobot() bool { return f.source.Get(cuetree.RobotDefinition) != nil }

// CheckRobot holds a file that has only a robot to the schema.
func (f *File) CheckRobot() error {
	return spec.Definition(cuetree.RobotDefinition).Check(f.source.Get(cuetree.RobotDefinition)).Err()
}

// CheckDeployment finds the mistakes in a deployment file that show without a contract.
func (f *File) CheckDeployment() error {
	l := &Loaded{Sources: finding.Sources{}}
	_, err := l.unless(l.fromDeployment(f))
	return err
}
