package backend_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lockstep/lockstep/internal/compiler/ir"
	"github.com/lockstep/lockstep/internal/compiler/lower"
	"github.com/lockstep/lockstep/internal/testkit"
)

func TestPicturesComeOutAsInTorch(t *testing.T) {
	var want struct{ Pictures, Tensors testkit.Values }
	testkit.Must(t, json.Unmarshal([]byte(testkit.Output(t, testkit.PythonCommand(t, "", "testdata/pictures.py"))), &want))
	overlay := `images: hwc: {camera: "wrist", layout: "hwc", colors: "bgr", range: [-1, 1]}`
	for _, rule := range []string{"bilinear", "bilinear_antialias", "nearest", "center_crop"} {
		height := 47
		if rule == "center_crop" {
			height = 25
		}
		overlay += fmt.Sprintf(`, images: %s: {camera: "top", layout: "chw", colors: "rgb", range: [0, 1], size: {width: 17, height: %d}, resize: %[1]q}`, rule, height)
	}
	loaded := testkit.Arms(t, overlay)
	testkit.EachEngine(t, func(t *testing.T, via string) {
		rig := testkit.Start(t, via, loaded.Controller, lower.Caller{Joints: loaded.Contract.PolicyJoints})
		rig.Step(ir.Observe, nil)
		got, refusal := rig.Step(ir.Look, want.Pictures)
		if diff := cmp.Diff(want.Tensors, got, cmpopts.EquateApprox(0, 2e-5)); diff != "" {
			t.Errorf("%s %.2000s", refusal, diff)
		}
		_, refusal = rig.Step(ir.Look, testkit.Values{"top": {0, 1, 1}, "wrist": want.Pictures["wrist"]})
		if !strings.Contains(refusal, "camera top") {
			t.Errorf("a picture that was scaled already gives %q", refusal)
		}
	})
}

func TestOnePictureNormalisedInTwoWays(t *testing.T) {
	loaded := testkit.Load(t, variant(t, `
		cameras: eye: {width: 2, height: 1, colors: "grey"}
		images: both: {
			stack: ["eye", "eye"], layout: "chw", colors: "grey", range: [0, 255]
			mean: [10, 100], std: [2, 10], normalized_by: "controller"
		}`))
	rig := testkit.Start(t, "interpreter", loaded.Controller, lower.Caller{Joints: loaded.Contract.PolicyJoints})
	rig.Step(ir.Observe, nil)
	got, refusal := rig.Step(ir.Look, testkit.Values{"eye": {20, 200}})
	if diff := cmp.Diff([]float64{5, 95, -8, 10}, got["both"]); diff != "" {
		t.Error(refusal, diff)
	}
}

func TestOnePictureInTwoPlacesOfAHistory(t *testing.T) {
	for layout, want := range map[string][]float64{
		"per_frame": {0, 0, 0, 0, 5, 95, -8, 10},
		"per_term":  {0, 0, 5, 95, 0, 0, -8, 10},
	} {
		loaded := testkit.Load(t, variant(t, fmt.Sprintf(`
			cameras: eye: {width: 2, height: 1, colors: "grey"}
			images: both: {
				stack: ["eye", "eye"], layout: "chw", colors: "grey", range: [0, 255]
				mean: [10, 100], std: [2, 10], normalized_by: "controller"
				history: {frames: 2, layout: %q, order: "oldest_first", fill: "zeros"}
			}`, layout)))
		rig := testkit.Start(t, "interpreter", loaded.Controller, lower.Caller{Joints: loaded.Contract.PolicyJoints})
		rig.Step(ir.Observe, nil)
		got, refusal := rig.Step(ir.Look, testkit.Values{"eye": {20, 200}})
		if diff := cmp.Diff(want, got["both"]); diff != "" {
			t.Error(layout, refusal, diff)
		}
	}
}

func TestALongEnsembleIsSmallAndAllocatesNothingInGo(t *testing.T) {
	dir := testkit.Generate(t, t.TempDir(), testkit.Arms(t, "action: chunk: horizon: 100"), "policy", "go")
	testkit.Must(t, errors.Join(os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module policy\ngo 1.22\n"), 0o600), os.CopyFS(filepath.Join(dir, "run"), os.DirFS("testdata/ensemble"))))
	program := exec.Command("go", "run", "-buildvcs=false", "./run")
	program.Dir = dir
	var allocations, size int
	_, err := fmt.Sscan(testkit.Output(t, program), &allocations, &size)
	t.Logf("%d allocations, %d bytes", allocations, size)
	if err != nil || allocations > 0 || size > 100_000 {
		t.Error(err)
	}
}
