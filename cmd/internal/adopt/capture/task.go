package capture

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/lockstep/lockstep/internal/base/tool"
	"github.com/lockstep/lockstep/python"
)

// Task says which registered task to record, and how. Name is one of mjlab's, or else Playground names the task.
type Task struct {
	Name       string `json:"task"`
	Playground string `json:"playground"`
	NoMeshes   bool   `json:"no_meshes"`
	// Motion is a tracker's clip, and Imports are modules that register tasks.
	Motion  string   `json:"motion"`
	Imports []string `json:"imports"`
	Steps   int      `json:"steps"`
	Seed    uint32   `json:"seed"`
}

func (t Task) String() string { return t.Name + t.Playground }

// Record has the user's Python write a recording in an empty folder. What it prints goes to log.
func (t Task) Record(dir string, log io.Writer) error {
	module, library := "mjlab", "mjlab"
	if t.Playground != "" {
		module, library = "mujoco_playground", "playground"
	}
	interpreter, err := tool.PythonWith(module, library)
	if err != nil {
		return err
	}
	request, _ := json.Marshal(t) // text and whole numbers always encode
	if err := os.CopyFS(dir, python.Files); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "request.json"), request, 0o600); err != nil {
		return err
	}
	// This binary's copy of the package comes before an installed one, and the working folder stays on the path for
	// Imports.
	const start = "import runpy, sys; sys.path.insert(0, sys.argv[1]); " +
		"runpy.run_module('lockstep', run_name='__main__')"
	program := exec.Command(interpreter, "-c", start, dir)
	program.Stdout, program.Stderr = log, log
	if err := program.Run(); err != nil {
		if refusal, unread := os.ReadFile(filepath.Join(dir, "refusal.txt")); unread == nil {
			return errors.New(string(refusal))
		}
		return fmt.Errorf("%s could not build or step %s, as it printed above: %w", interpreter, t, err)
	}
	return nil
}
