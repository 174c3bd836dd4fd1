package stamp_test

import (
	"os"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/format/weights"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/model/stamp"
	"github.com/lockstep/lockstep/internal/testkit"
)

const oneWeight = `"w": {"dtype": "F32", "data_offsets": [0, 4]}`

func stampBeside(t *testing.T, loaded *load.Loaded, path string) error {
	file, err := weights.Read(path)
	testkit.Must(t, err)
	text, err := stamp.Beside(loaded.Controller, file, stamp.Options{}, false)
	if err == nil {
		testkit.Must(t, os.WriteFile(path+stamp.BesideSuffix, text, 0o600))
	}
	return err
}

func TestWhatAStampBesideRefuses(t *testing.T) {
	loaded := testkit.LoadText(t, testkit.Starter(t))
	for want, content := range map[string]string{
		`"w" hold a value that is not finite`: testkit.Safetensors(oneWeight, "\x00\x00\xc0\x7f"),
		`"kp" gives 7 for left_hip`:           testkit.Safetensors(`"__metadata__": {"kp": "7"}, `+oneWeight, "1234"),
	} {
		testkit.WantError(t, stampBeside(t, loaded, testkit.WriteFile(t, "a.safetensors", content)), want)
	}
}

func TestTheCommandAndPythonCheckAStampBesideAlike(t *testing.T) {
	loaded, other := testkit.LoadText(t, testkit.Starter(t)), testkit.LoadText(t, testkit.Starter(t, "scale: 0.05", "scale: 0.1"))
	packages := testkit.Generate(t, t.TempDir(), loaded, "policy", "python")
	write := func(path, content string) { testkit.Must(t, os.WriteFile(path, []byte(content), 0o600)) }
	for want, spoil := range map[string]func(path string){
		"accepted": func(path string) {
			write(path+stamp.BesideSuffix, "\uFEFF"+testkit.ReadFile(t, path+stamp.BesideSuffix))
		},
		"weights have changed": func(path string) { write(path, testkit.Safetensors(oneWeight, "4321")) },
		"not stamped":          func(path string) { testkit.Must(t, os.Remove(path+stamp.BesideSuffix)) },
		"cannot be read":       func(path string) { write(path+stamp.BesideSuffix, testkit.ReadFile(t, path+stamp.BesideSuffix)[:99]) },
		"another contract": func(path string) {
			testkit.WantError(t, stampBeside(t, other, path), "stamped with another contract")
			write(path, testkit.Safetensors(oneWeight, "4321"))
			testkit.Must(t, stampBeside(t, other, path))
		},
	} {
		t.Run(want, func(t *testing.T) {
			path := testkit.WriteFile(t, "a.safetensors", testkit.Safetensors(oneWeight, "1234"))
			testkit.Must(t, stampBeside(t, loaded, path))
			spoil(path)
			if _, err := load.Contract(path, ""); want == "accepted" || want == "another contract" {
				testkit.Must(t, err)
			} else {
				testkit.WantError(t, err, want)
			}
			t.Run("python", func(t *testing.T) {
				said := testkit.Output(t, testkit.PythonCommand(t, packages, "testdata/check.py", path))
				if !strings.Contains(said, want) {
					t.Errorf("Python says: %s", said)
				}
			})
		})
	}
}
