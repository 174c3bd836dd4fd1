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
// each of OnRobot, ScalarLast and Guarded, and the index of each joint in the package's list of joints. It
// then serves requests: a letter for the step, followed by the step's inputs as bytes or little-endian
// float32. It answers that line and each request with a line that is empty or holds the
// error, and after a step's empty line come its outputs. They also follow a line of "!" and the reason for a stop.
type process struct {
	controller *lower.Controller
	dir        string
	command    *exec.Cmd
	request    io.WriteCloser
	answer     *bufio.Reader
	stderr     bytes.Buffer
}

var stepLetters = map[ir.StageID]byte{
	ir.Observe: 'o',
	ir.Act:     'a',
	ir.Publish: 'p',
	ir.Stop:    's',
	ir.Prime:   'i',
	ir.Look:    'l',
}

const resetLetter = 'r'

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
	p := &process{controller: controller, dir: dir}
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
	line := fmt.Append(nil, bit(caller.OnRobot), bit(caller.ScalarLast), bit(caller.Guarded))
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

func (p *process) Reset() error { return p.exchange([]byte{resetLetter}) }

func (p *process) Run(id ir.StageID, inputs [][]float64) ([][]float64, error) {
	request := []byte{stepLetters[id]}
	for _, values := range inputs {
		for _, value := range values {
			if id == ir.Look {
				request = append(request, byte(value))
			} else {
				request = binary.LittleEndian.AppendUint32(request, math.Float32bits(float32(value)))
			}
		}
	}
	answer := p.exchange(request)
	if _, stopped := errors.AsType[Stopped](answer); answer != nil && !stopped {
		return nil, answer
	}
	var outputs [][]float64
	for _, output := range Outputs(p.controller, id) {
		values := make([]float32, output.Port.Shape.Size())
		if err := binary.Read(p.answer, binary.LittleEndian, values); err != nil {
			return nil, fmt.Errorf("the generated code stopped: %w", err)
		}
		outputs = append(outputs, lists.Map(values, func(v float32) float64 { return float64(v) }))
	}
	return outputs, answer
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
