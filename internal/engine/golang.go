package engine

import (
	"os"
	"os/exec"
	"path/filepath"

	"github.com/lockstep/lockstep/gen"
	"github.com/lockstep/lockstep/gen/golang"
	"github.com/lockstep/lockstep/gen/lower"
	"github.com/lockstep/lockstep/internal/atomicfile"
	"github.com/lockstep/lockstep/templates"
)

func startGo(controller *lower.Controller, binding Binding) (Engine, error) {
	compiler, err := tool("go", "Go 1.22 or later")
	if err != nil {
		return nil, err
	}
	request, err := gen.NewRequest(controller)
	if err != nil {
		return nil, err
	}
	request.Package = "policy"
	files, err := golang.Generate(request)
	if err != nil {
		return nil, err
	}
	driver, err := templates.Render("go/driver.go.tmpl", request)
	if err != nil {
		return nil, err
	}
	files = append(files, gen.File{Path: "driver/main.go", Data: driver}, gen.File{Path: "go.mod", Data: []byte("module policy\n\ngo 1.22\n")})
	return startProcess(controller.Program, binding, func(dir string) (*exec.Cmd, error) {
		if err := atomicfile.Write(dir, files); err != nil {
			return nil, err
		}
		program := filepath.Join(dir, "driver.exe")
		compile := exec.Command(compiler, "build", "-trimpath", "-buildvcs=false", "-o", program, "./driver")
		// The driver runs here, whatever the user's shell is set up to build for.
		compile.Dir, compile.Env = dir, append(os.Environ(), "GOWORK=off", "GOFLAGS=", "GOOS=", "GOARCH=", "CGO_ENABLED=0")
		return exec.Command(program), build(compile)
	})
}
