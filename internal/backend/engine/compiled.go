package engine

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/cpp"
	"github.com/lockstep/lockstep/internal/backend/emit"
	"github.com/lockstep/lockstep/internal/backend/golang"
	"github.com/lockstep/lockstep/internal/base/tool"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/templates"
)

// packageName is what drivers import.
const packageName = "policy"

// withDriver generates a package, and a driver from a template.
func withDriver(c *lower.Controller, guarded bool, backEnd emit.BackEnd, template, path string) ([]emit.File, error) {
	files, err := backEnd(c.Contract, packageName)
	if err != nil {
		return nil, err
	}
	source, err := templates.Render(template, driverData(c, guarded))
	return append(files, emit.File{Path: path, Data: source}), err
}

func startGo(controller *lower.Controller, caller lower.Caller) (Engine, error) {
	compiler, err := tool.Find("go", "Go 1.22 or later")
	if err != nil {
		return nil, err
	}
	files, err := withDriver(controller, caller.Guarded, golang.Generate, "go/driver.go.tmpl", "driver/main.go")
	if err != nil {
		return nil, err
	}
	files = append(files, emit.File{Path: "go.mod", Data: []byte("module " + packageName + "\n\ngo 1.22\n")})
	prepare := func(dir string) (*exec.Cmd, error) {
		program := filepath.Join(dir, "driver.exe")
		compile := exec.Command(compiler, "build", "-trimpath", "-buildvcs=false", "-o", program, "./driver")
		compile.Dir = dir
		// The driver runs here, whatever the user's shell is set up to build for.
		compile.Env = append(os.Environ(), "GOWORK=off", "GOFLAGS=", "GOOS=", "GOARCH=", "CGO_ENABLED=0")
		return exec.Command(program), build(compile)
	}
	return startProcess(controller, caller, driver{files, prepare})
}

// CppCompiler returns a command that runs the user's compiler, with the flags in CXXFLAGS.
func CppCompiler(args ...string) (*exec.Cmd, error) {
	command := cmp.Or(strings.TrimSpace(os.Getenv("CXX")), "c++")
	words := strings.Fields(command + " -std=c++17 " + os.Getenv("CXXFLAGS"))
	compiler, err := tool.Find(words[0], "a C++17 compiler, such as g++ or clang++, or name yours in CXX")
	return exec.Command(compiler, append(words[1:], args...)...), err
}

func startCpp(controller *lower.Controller, caller lower.Caller) (Engine, error) {
	files, err := withDriver(controller, caller.Guarded, cpp.Generate, "cpp/driver.cpp.tmpl", "driver.cpp")
	if err != nil {
		return nil, err
	}
	prepare := func(dir string) (*exec.Cmd, error) {
		program := filepath.Join(dir, "driver.exe")
		compile, err := CppCompiler("-o", program, filepath.Join(dir, "driver.cpp"))
		if err != nil {
			return nil, err
		}
		return exec.Command(program), build(compile)
	}
	return startProcess(controller, caller, driver{files, prepare})
}
