// Package network runs a model: on the built-in executor if that has its operators, and otherwise in ONNX Runtime.
package network

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/runtime/network/builtin"
	"github.com/lockstep/lockstep/internal/runtime/network/kernels"
	"github.com/lockstep/lockstep/internal/runtime/network/ort"
)

// LibraryVariable is the environment variable that gives the path of ONNX Runtime's shared library.
const LibraryVariable = "ONNXRUNTIME_LIB"

// LibraryExecutor is the Executor of a network that the built-in one cannot run.
const LibraryExecutor = "ONNX Runtime"

// Options says how to run a model. The zero value is the usual choice.
type Options struct {
	// Library is the path of ONNX Runtime, in place of LibraryVariable.
	Library string
	// Kernels replaces the fastest ones.
	Kernels *kernels.Set
}

// Network is a model that is ready to run.
type Network struct {
	// Inputs and Outputs are those of all of the model's networks, under their full names, with their memory.
	Inputs, Outputs []onnxfile.Tensor
	// Executor says what runs it.
	Executor string
	// Run fills the outputs of one network from its inputs. The sole network of a model has the name "".
	Run   func(name string) error
	Close func()

	// parts holds the networks of a joined model, by their names.
	parts map[string]*Network
}

// ErrNoExecutor marks the failures of Open that show no fault of the model: it may run on another machine.
var ErrNoExecutor = errors.New("the built-in executor cannot run the model")

// Open prepares a model to take and give tensors of the stated shapes.
func Open(model *onnxfile.Model, inputs, outputs []onnxfile.Tensor, options Options) (*Network, error) {
	n := &Network{Inputs: withData(inputs), Outputs: withData(outputs)}
	set := cmp.Or(options.Kernels, kernels.Fastest())
	executor, unable := builtin.Compile(model, n.Inputs, n.Outputs, set)
	if unable == nil {
		n.Executor = "built-in, " + set.Name
		n.Run = func(string) error { return executor.Run() }
		n.Close = func() {}
		return n, nil
	}
	_, misfit := errors.AsType[builtin.Misfit](unable)
	library, err := ort.Load(cmp.Or(options.Library, os.Getenv(LibraryVariable), ort.UsualName()))
	if err != nil && misfit {
		return nil, unable
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w. ONNX Runtime could not be loaded in its place (%w): "+
			"set %s to the path of its shared library", ErrNoExecutor, unable, err, LibraryVariable)
	}
	session, err := library.Open(model, n.Inputs, n.Outputs)
	switch {
	case err != nil && misfit:
		return nil, unable
	case err != nil && ort.IsLimit(err):
		return nil, fmt.Errorf("%w: %w. Nor can %w", ErrNoExecutor, unable, err)
	case err != nil:
		return nil, err
	}
	n.Executor = LibraryExecutor
	n.Run = func(string) error { return session.Run() }
	n.Close = session.Close
	return n, nil
}

func withData(tensors []onnxfile.Tensor) []onnxfile.Tensor {
	tensors = slices.Clone(tensors)
	for i, tensor := range tensors {
		if tensor.Type == onnxfile.Int64Type {
			tensors[i].Integers = make([]int64, contract.Size(tensor.Shape))
		} else {
			tensors[i].Data = make([]float32, contract.Size(tensor.Shape))
		}
	}
	return tensors
}

// Input gives the input of a full name. The network must have it.
func (n *Network) Input(name string) onnxfile.Tensor { return find(n.Inputs, name) }

// Output gives the output of a full name. The network must have it.
func (n *Network) Output(name string) onnxfile.Tensor { return find(n.Outputs, name) }

func find(tensors []onnxfile.Tensor, name string) onnxfile.Tensor {
	return tensors[slices.IndexFunc(tensors, func(t onnxfile.Tensor) bool { return t.Name == name })]
}
