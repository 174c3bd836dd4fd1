// Package ort runs a model in ONNX Runtime's shared library, which it loads without cgo.
package ort

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/lockstep/lockstep/internal/base/native"

	"github.com/lockstep/lockstep/internal/format/onnxfile"
)

// apiVersion is that of ONNX Runtime 1.11. Every later release offers it.
const apiVersion = 11

// Places in the table of functions, OrtApi, which only ever grows at its end.
const (
	getErrorMessage                = 2
	createEnv                      = 3
	disableTelemetryEvents         = 6
	createSessionFromArray         = 8
	run                            = 9
	createSessionOptions           = 10
	setIntraOpNumThreads           = 24
	createTensorWithDataAsOrtValue = 49
	createCPUMemoryInfo            = 69
	releaseStatus                  = 93
	releaseSession                 = 95
	releaseValue                   = 96
	releaseSessionOptions          = 100
)

// Limits are the words in which ONNX Runtime says that it lacks what a model needs. Its codes do not tell that from a
// fault of the model.
var Limits = []string{
	"is not a registered function/op", "No Op registered for", "Could not find an implementation", "Kernel not found",
	"Unsupported model IR version", "official released onnx opset", "Failed to allocate",
}

// IsLimit reports whether an error is no fault of the model.
func IsLimit(err error) bool {
	return slices.ContainsFunc(Limits, func(words string) bool { return strings.Contains(err.Error(), words) })
}

// Library is a loaded ONNX Runtime. It stays loaded.
type Library struct {
	functions           *[releaseSessionOptions + 1]uintptr
	environment, memory uintptr
	message             func(status uintptr) string
}

var (
	loading sync.Mutex
	loaded  = map[string]*Library{}
)

// Load opens the library at a path, or by a name that the system looks up.
func Load(path string) (*Library, error) {
	loading.Lock()
	defer loading.Unlock()
	if loaded[path] != nil {
		return loaded[path], nil
	}
	entry, err := native.Symbol(path, "OrtGetApiBase")
	if err != nil {
		return nil, err
	}
	l := &Library{}
	var base func() *uintptr
	var table func(version uint32) *[len(l.functions)]uintptr
	purego.RegisterFunc(&base, entry)
	purego.RegisterFunc(&table, *base())
	l.functions = table(apiVersion)
	if l.functions == nil {
		return nil, fmt.Errorf("%s is older than ONNX Runtime 1.%d", path, apiVersion)
	}
	purego.RegisterFunc(&l.message, l.functions[getErrorMessage])
	const fatalOnly, arena, usualMemory = 4, 1, 0
	err = l.call(createEnv, fatalOnly,
		uintptr(unsafe.Pointer(text("lockstep"))),
		uintptr(unsafe.Pointer(&l.environment)))
	if err != nil {
		return nil, err
	}
	err = errors.Join(
		l.call(disableTelemetryEvents, l.environment),
		l.call(createCPUMemoryInfo, arena, usualMemory, uintptr(unsafe.Pointer(&l.memory))),
	)
	if err != nil {
		return nil, err
	}
	loaded[path] = l
	return l, nil
}

func text(s string) *byte { return &append([]byte(s), 0)[0] }

// call runs a function that returns a status.
//
//go:uintptrescapes
func (l *Library) call(function int, args ...uintptr) error {
	status, _, _ := purego.SyscallN(l.functions[function], args...)
	if status == 0 {
		return nil
	}
	defer l.release(releaseStatus, status)
	return fmt.Errorf("ONNX Runtime: %s", l.message(status))
}

func (l *Library) release(function int, object uintptr) {
	purego.SyscallN(l.functions[function], object)
}

// Session is a model that reads and fills the caller's tensors.
type Session struct {
	library *Library
	handle  uintptr
	// values has those of the inputs and then the outputs, and names is in the same order.
	values, names []uintptr
	// runArguments are built once, so that a run need not allocate them.
	runArguments []uintptr
	// flags are the inputs of bool, which the library takes as bytes.
	flags []flags
	// kept holds the memory that the library points to, which Go never moves.
	// A runtime.Pinner would crash a program that drops a session unclosed.
	kept []any
}

type flags struct {
	from []float32
	to   []bool
}

// memoryOf gives the address of what the library is to read or fill for a tensor, its length and its element type.
func (s *Session) memoryOf(t onnxfile.Tensor) (address, length, elementType uintptr) {
	switch t.Type {
	case onnxfile.Int64Type:
		return keep(s, &t.Integers[0]), uintptr(8 * t.Size()), onnxfile.Int64
	case onnxfile.BoolType:
		bytes := make([]bool, t.Size())
		s.flags = append(s.flags, flags{from: t.Data, to: bytes})
		return keep(s, &bytes[0]), uintptr(t.Size()), onnxfile.Bool
	}
	return keep(s, &t.Data[0]), uintptr(4 * t.Size()), onnxfile.Float32
}

// Open prepares a model to run on one thread.
func (l *Library) Open(model *onnxfile.Model, inputs, outputs []onnxfile.Tensor) (_ *Session, err error) {
	count := len(inputs) + len(outputs)
	s := &Session{library: l, values: make([]uintptr, count), names: make([]uintptr, count)}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	var options uintptr
	if err := l.call(createSessionOptions, uintptr(unsafe.Pointer(&options))); err != nil {
		return nil, err
	}
	defer l.release(releaseSessionOptions, options)
	if err := l.call(setIntraOpNumThreads, options, 1); err != nil {
		return nil, err
	}
	file := model.Bytes()
	err = l.call(createSessionFromArray, l.environment,
		uintptr(unsafe.Pointer(&file[0])), uintptr(len(file)),
		options, uintptr(unsafe.Pointer(&s.handle)))
	if err != nil {
		return nil, err
	}
	for i, t := range slices.Concat(inputs, outputs) {
		s.names[i] = keep(s, text(t.Name))
		address, length, elementType := s.memoryOf(t)
		err := l.call(createTensorWithDataAsOrtValue, l.memory, address, length,
			uintptr(unsafe.Pointer(unsafe.SliceData(t.Shape))), uintptr(len(t.Shape)),
			elementType, uintptr(unsafe.Pointer(&s.values[i])))
		if err != nil {
			return nil, err
		}
	}
	const noRunOptions = 0
	firstOutput := len(inputs)
	s.runArguments = []uintptr{
		s.handle, noRunOptions,
		keep(s, &s.names[0]), keep(s, &s.values[0]), uintptr(len(inputs)),
		keep(s, &s.names[firstOutput]), uintptr(len(outputs)), keep(s, &s.values[firstOutput]),
	}
	return s, nil
}

func keep[T any](s *Session, memory *T) uintptr {
	s.kept = append(s.kept, memory)
	return uintptr(unsafe.Pointer(memory))
}

// Run fills the outputs from the inputs.
func (s *Session) Run() error {
	if s.handle == 0 {
		return errors.New("the model is closed")
	}
	defer runtime.KeepAlive(s)
	for _, f := range s.flags {
		for i, value := range f.from {
			f.to[i] = value != 0
		}
	}
	return s.library.call(run, s.runArguments...)
}

// Close frees the session.
func (s *Session) Close() {
	for _, value := range s.values {
		s.library.release(releaseValue, value)
	}
	s.library.release(releaseSession, s.handle)
	s.handle, s.values = 0, nil
}

// UsualName is the one under which the system finds an installed library.
func UsualName() string {
	switch runtime.GOOS {
	case "darwin":
		return "libonnxruntime.dylib"
	case "windows":
		return "onnxruntime.dll"
	}
	return "libonnxruntime.so.1"
}
