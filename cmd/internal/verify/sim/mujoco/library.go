package mujoco

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/lockstep/lockstep/internal/base/native"
	"github.com/lockstep/lockstep/internal/base/scratch"
)

// library has those of MuJoCo's functions that are used.
type library struct {
	loadModel               func(path string, files unsafe.Pointer) unsafe.Pointer
	copyModel               func(to, from unsafe.Pointer) unsafe.Pointer
	makeData                func(model unsafe.Pointer) unsafe.Pointer
	deleteModel, deleteData func(unsafe.Pointer)
	objectVelocity          func(model, data unsafe.Pointer, kind, id int32, result *[6]float64, isLocal int32)
	// These take a model and its data. They are called on every step, so they skip purego's reflection.
	step, forward, kinematics, comPos, comVel, resetData, setConst uintptr
}

// warning holds the first that MuJoCo has given.
var warning atomic.Pointer[string]

// Warning returns what MuJoCo has warned of, or "".
func Warning() string {
	if text := warning.Load(); text != nil {
		return *text
	}
	return ""
}

// handlers replace MuJoCo's own, which print, and write a log into the working folder.
var handlers = sync.OnceValue(func() map[string]uintptr {
	onWarning := func(message *byte) uintptr {
		warning.CompareAndSwap(nil, new(native.Text(message)))
		return 0
	}
	// MuJoCo cannot go on after an error.
	onError := func(message *byte) uintptr {
		fmt.Fprintln(os.Stderr, "lockstep: MuJoCo has failed:", native.Text(message))
		scratch.Exit(2)
		return 0
	}
	return map[string]uintptr{
		"mju_user_warning": purego.NewCallback(onWarning),
		"mju_user_error":   purego.NewCallback(onError),
	}
})

func openLibrary(path string) (*library, error) {
	l := &library{}
	err := native.Bind(path, map[string]any{
		"mj_loadModel":      &l.loadModel,
		"mj_copyModel":      &l.copyModel,
		"mj_makeData":       &l.makeData,
		"mj_deleteModel":    &l.deleteModel,
		"mj_deleteData":     &l.deleteData,
		"mj_objectVelocity": &l.objectVelocity,
	})
	if err != nil {
		return nil, err
	}
	for name, address := range map[string]*uintptr{
		"mj_step":       &l.step,
		"mj_forward":    &l.forward,
		"mj_kinematics": &l.kinematics,
		"mj_comPos":     &l.comPos,
		"mj_comVel":     &l.comVel,
		"mj_resetData":  &l.resetData,
		"mj_setConst":   &l.setConst,
	} {
		if *address, err = native.Symbol(path, name); err != nil {
			return nil, err
		}
	}
	for name, handler := range handlers() {
		// A MuJoCo without these variables still works, and prints for itself.
		if variable, err := native.Symbol(path, name); err == nil {
			*(*uintptr)(native.Pointer(variable)) = handler
		}
	}
	return l, nil
}

func (s *Scene) load() (err error) {
	if s.library, err = openLibrary(s.Library); err != nil {
		return fmt.Errorf("MuJoCo %s cannot be loaded: %w", s.Version, err)
	}
	s.model = s.library.loadModel(filepath.Join(s.dir, "scene.mjb"), nil)
	if s.model == nil {
		return fmt.Errorf("MuJoCo %s cannot load the compiled scene: %s", s.Version, Warning())
	}
	return nil
}
