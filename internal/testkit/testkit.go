// Package testkit holds what the tests of several packages need.
package testkit

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/internal/language/load"
)

// Update tells tests to rewrite what they expect.
var Update = flag.Bool("update", false, "rewrite expected output and checked-in generated files")

// packageDir is where a test starts. It may move elsewhere later.
var packageDir, _ = os.Getwd()

// Path joins a path to the repository's root.
func Path(parts ...string) string {
	root := packageDir
	for !isRoot(root) && root != filepath.Dir(root) {
		root = filepath.Dir(root)
	}
	return filepath.Join(append([]string{root}, parts...)...)
}

func isRoot(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "go.mod"))
	return err == nil
}

// Missing skips a test for want of something. In CI, where all is installed, it fails instead.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Shared returns a path among the recordings of other projects, which are kept beside the repository.
func Shared(t testing.TB, parts ...string) string {
	t.Helper()
	if _, err := os.Stat(Path("..", "shared", "peers")); err != nil {
		Missing(t, "needs the recorded traces and models in ../shared")
	}
	return filepath.Join(append([]string{Path("..", "shared")}, parts...)...)
}

// Python returns the interpreter of the environment that tools/setup makes.
func Python(t testing.TB) string {
	t.Helper()
	return Installed(t, "LOCKSTEP_PYTHON", "Python with PyTorch, ONNX Runtime and MuJoCo")
}

// Installed returns the path that tools/test-all has put in an environment variable.
func Installed(t testing.TB, variable, what string) string {
	t.Helper()
	path := os.Getenv(variable)
	if path == "" {
		Missing(t, "needs "+what+": run tools/test-all")
	}
	return path
}

// Library returns the path of a shared library in that environment, from a pattern such as "mujoco/libmujoco.so.*".
func Library(t testing.TB, pattern string) string {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(Python(t), "..", "..", "lib", "python3.*", "site-packages", pattern))
	if len(paths) == 0 {
		Missing(t, "needs the library "+pattern)
	}
	return paths[0]
}

// WriteFile puts text in a new temporary folder.
func WriteFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// ReadFile returns a file's text.
func ReadFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	Must(t, err)
	return string(text)
}

// Load opens a contract that must be valid.
func Load(t testing.TB, path string) *load.Loaded {
	t.Helper()
	loaded, err := load.Contract(path, "")
	Must(t, err)
	return loaded
}

// Ready opens one of the ready contracts, such as "tracker31" or "variants/protomotions_g1_unified".
func Ready(t testing.TB, name string) *load.Loaded {
	t.Helper()
	return Load(t, Path("contracts", name+".cue"))
}

// LoadText opens a contract given as text.
func LoadText(t testing.TB, text string) *load.Loaded {
	t.Helper()
	return Load(t, WriteFile(t, "contract.cue", text))
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Golden compares text with a file, or rewrites the file under -update.
func Golden(t testing.TB, path, got string) {
	t.Helper()
	if *Update {
		Must(t, os.MkdirAll(filepath.Dir(path), 0o750))
		Must(t, os.WriteFile(path, []byte(got), 0o600))
	}
	if diff := cmp.Diff(ReadFile(t, path), got); diff != "" {
		t.Errorf("%s is stale; if the change is meant, run this test with -update (-file +now):\n%s", path, diff)
	}
}

// Starter is Edited for the starter contract.
func Starter(t testing.TB, pairs ...string) string {
	t.Helper()
	return Edited(t, Path("templates", "starter", "contract.cue"), pairs...)
}

// Edited returns a file's text, with each old text in the pairs replaced by the new.
func Edited(t testing.TB, path string, pairs ...string) string {
	t.Helper()
	text := ReadFile(t, path)
	for pair := range slices.Chunk(pairs, 2) {
		if !strings.Contains(text, pair[0]) {
			t.Fatalf("%s has no %q", path, pair[0])
		}
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	return text
}

// Output runs a command that must succeed, and returns its standard output.
func Output(t testing.TB, command *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %v\n%s%s", command.Args, err, output, stderr.String())
	}
	return string(output)
}

// WantError checks that an error holds some text.
func WantError(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("want an error with %q, got: %v", want, err)
	}
}

// Recorded lists the ready contracts that have a trace of the project's own controller in ../shared/peers.
var Recorded = []string{
	"unitree_lab_g1", "unitree_gym_g1", "playground_go1", "playground_g1",
	"holosoma_g1_loco", "protomotions_g1", "holosoma_g1_wbt",
}

// RealModel returns the path of the network that a recorded project published.
func RealModel(t testing.TB, name string) string {
	t.Helper()
	paths, _ := filepath.Glob(Shared(t, "peers", name, "*.onnx"))
	if len(paths) != 1 {
		t.Fatalf("%s has the models %q", name, paths)
	}
	return paths[0]
}

// Structured lists further such contracts, of controllers that were chosen for their structure. Their real models
// are not among the recordings.
var Structured = []string{
	"amo", "asap_mimic", "booster_t1", "extreme_parkour_a1", "gmt", "groot_wbc_g1",
	"hora_allegro", "host_g1_getup", "lerobot_diffusion", "openpi_pi0_aloha", "tron1_wheelfoot", "umi",
}
