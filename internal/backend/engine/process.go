package engine

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os/exec"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/base/atomicfile"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/scratch"
	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/contract"
)

// process is a driver around generated code. It reads its caller as one line: 0 or 1 for
// each of OnRobot and ScalarLast, and the index of each joint in the package's list of joints. It
// then serves requests: the byte of a stage's ID, followed by the step's inputs, each in its own type and
// little-endian. It answers that line and each request with a line that is empty or holds the
// error, and after a step's empty line come its outputs. They also follow a line of "!" and the reason for a stop.
type process struct {
	controller *lower.Controller
	guarded    bool
	dir        string
	command    *exec.Cmd
	request    io.WriteCloser
	answer     *bufio.Reader
	stderr     bytes.Buffer
}

// The requests that are no stage.
const (
	resetRequest = 0
	// dueRequest is followed by the byte of a network's place in the schedule, and answered with one bool.
	dueRequest = 255
)

// driver is a program that serves requests.
type driver struct {
	files []emit.File
	// prepare builds the files, which are in a folder by then, and says how to run the result.
	prepare func(dir string) (*exec.Cmd, error)
}

// startProcess runs a driver in a new folder, and tells it of its caller.
func startProcess(controller *lower.Controller, caller lower.Caller, d driver) (Engine, error) {
	dir, err := scratch.Dir()
	if err != nil {
		return nil, err
	}
	p := &process{controller: controller, guarded: caller.Guarded, dir: dir}
	err = p.start(d)
	if err == nil {
		err = p.exchange(callerLine(controller, caller))
	}
	if err != nil {
		_ = p.Close() // the first error says more
		return nil, err
	}
	return p, nil
}

func (p *process) start(d driver) error {
	if err := atomicfile.Write(p.dir, d.files); err != nil {
		return err
	}
	command, err := d.prepare(p.dir)
	if err != nil {
		return err
	}
	command.Stderr = &p.stderr
	answer, err := command.StdoutPipe()
	if err != nil {
		return err
	}
	p.answer = bufio.NewReader(answer)
	p.request, err = command.StdinPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	p.command = command
	return nil
}

func callerLine(controller *lower.Controller, caller lower.Caller) []byte {
	line := fmt.Append(nil, bit(caller.OnRobot), bit(caller.ScalarLast))
	joints := contract.Positions(contract.Names(controller.Contract.Robot.Joints))
	for _, name := range caller.Joints {
		line = fmt.Appendf(line, " %d", joints[name])
	}
	return append(line, '\n')
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}

// exchange sends a request, and gives the error in the first line of its answer.
func (p *process) exchange(request []byte) error {
	_, writeErr := p.request.Write(request)
	line, readErr := p.answer.ReadString('\n')
	if err := errors.Join(writeErr, readErr); err != nil {
		_ = p.stop() // so that all of its stderr is in
		return fmt.Errorf("the generated code stopped: %w\n%s", err, p.stderr.String())
	}
	line = strings.TrimSuffix(line, "\n")
	if reason, stopped := strings.CutPrefix(line, "!"); stopped {
		return Stopped(reason)
	}
	if line != "" {
		return Refusal(line)
	}
	return nil
}

func (p *process) Reset() error { return p.exchange([]byte{resetRequest}) }

func (p *process) Run(id ir.StageID, inputs [][]float64) ([][]float64, error) {
	request := []byte{byte(id)}
	for i, port := range Inputs(p.controller, id, p.guarded) {
		request = encode(request, port.DType, inputs[i])
	}
	answer := p.exchange(request)
	if _, stopped := errors.AsType[Stopped](answer); answer != nil && !stopped {
		return nil, answer
	}
	var outputs [][]float64
	for _, output := range Outputs(p.controller, id) {
		values, err := p.receive(output.Port.DType, output.Port.Shape.Size())
		if err != nil {
			return nil, err
		}
		outputs = append(outputs, values)
	}
	return outputs, answer
}

func (p *process) Due(network string) (bool, error) {
	place := slices.Index(contract.Names(p.controller.Program.Networks()), network)
	if err := p.exchange([]byte{dueRequest, byte(place)}); err != nil {
		return false, err
	}
	due, err := p.receive(ir.Bool, 1)
	return err == nil && due[0] != 0, err
}

func encode(request []byte, dtype ir.DType, values []float64) []byte {
	for _, value := range values {
		switch dtype {
		case ir.Float32:
			request = binary.LittleEndian.AppendUint32(request, math.Float32bits(float32(value)))
		case ir.Int64:
			request = binary.LittleEndian.AppendUint64(request, uint64(int64(value)))
		default:
			request = append(request, byte(value))
		}
	}
	return request
}

func (p *process) receive(dtype ir.DType, size int) ([]float64, error) {
	switch dtype {
	case ir.Float32:
		return decode[float32](p.answer, size)
	case ir.Int64:
		return decode[int64](p.answer, size)
	}
	return decode[uint8](p.answer, size)
}

func decode[Element float32 | int64 | uint8](answer io.Reader, size int) ([]float64, error) {
	values := make([]Element, size)
	if err := binary.Read(answer, binary.LittleEndian, values); err != nil {
		return nil, fmt.Errorf("the generated code stopped: %w", err)
	}
	return lists.Map(values, func(value Element) float64 { return float64(value) }), nil
}

func (p *process) stop() error {
	command := p.command
	if command == nil {
		return nil
	}
	p.command = nil
	if err := errors.Join(p.request.Close(), command.Wait()); err != nil {
		return fmt.Errorf("the generated code failed: %w\n%s", err, p.stderr.String())
	}
	return nil
}

func (p *process) Close() error { return errors.Join(p.stop(), scratch.Remove(p.dir)) }

// build runs a compiler, and returns what it said if it fails.
func build(command *exec.Cmd) error {
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("the generated code did not compile: %w\n%s", err, output)
	}
	return nil
}
