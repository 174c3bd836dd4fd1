package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/lockstep/lockstep/internal/testkit"
)

func TestSeveralNetworks(t *testing.T) {
	loaded, params := testkit.Several(t), scriptParams(t)
	files := map[string]string{"several.cue": testkit.ReadFile(t, loaded.Files[0])}
	for name, path := range testkit.Perceptrons(t, loaded, 4) {
		files[name+".onnx"] = testkit.ReadFile(t, path)
	}
	setup := params.Setup
	params.Dir = "testdata/networks"
	params.Setup = func(env *testscript.Env) error {
		for name, content := range files {
			if err := os.WriteFile(filepath.Join(env.WorkDir, name), []byte(content), 0o600); err != nil {
				return err
			}
		}
		return setup(env)
	}
	testscript.Run(t, params)
}
