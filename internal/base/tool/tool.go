// Package tool finds the programs on the user's machine that some commands need.
package tool

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Missing says what to install.
type Missing string

func (m Missing) Error() string { return string(m) }

// Find returns the path of a program. install says how to get it.
func Find(name, install string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", Missing(fmt.Sprintf("%s is not on the PATH: install %s", name, install))
	}
	return path, nil
}

// PythonVariable is the environment variable that names the interpreter to use.
const PythonVariable = "LOCKSTEP_PYTHON"

// Python returns an interpreter that has a package. Unless one is named, it is that of
// the environment that pip put lockstep in, or else the one on the PATH.
func Python(library string) (string, error) { return PythonWith(library, library) }

// PythonWith is Python for a module that pip installs under another name.
func PythonWith(module, library string) (string, error) {
	beside := ""
	if self, err := os.Executable(); err == nil {
		beside, _ = exec.LookPath(filepath.Join(filepath.Dir(self), "python"))
	}
	name := cmp.Or(os.Getenv(PythonVariable), beside, "python3")
	interpreter, err := Find(name, "Python 3.8 or later, or name yours in "+PythonVariable)
	if err != nil {
		return "", err
	}
	// A folder of the package's name in the working folder is not the package.
	const probe = "import importlib.util, sys; sys.path = list(filter(None, sys.path)); " +
		"sys.exit(not importlib.util.find_spec(sys.argv[1]))"
	if exec.Command(interpreter, "-c", probe, module).Run() != nil {
		const lacks = `%s lacks the package %s: run "%[1]s -m pip install %[2]s", or name another Python in %s`
		return "", Missing(fmt.Sprintf(lacks, interpreter, library, PythonVariable))
	}
	return interpreter, nil
}
