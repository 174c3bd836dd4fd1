package npz_test

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"math/big"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lockstep/lockstep/internal/format/motion"
	"github.com/lockstep/lockstep/internal/format/motion/npz"
	"github.com/lockstep/lockstep/internal/testkit"
)

var fifty = big.NewRat(50, 1)

func sample(t testing.TB) (*motion.Clip, []byte) {
	clip, err := motion.ParseCSV([]byte(`t,x,y,z,qw,qx,qy,qz,hip,hand_x,hand_y,hand_z,hand_qw,hand_qx,hand_qy,hand_qz,胴_x,胴_y,胴_z,胴_qw,胴_qx,胴_qy,胴_qz
		0,0,0,1,0.70710678,0.70710678,0,0,0.5,1,2,3,1,0,0,0,4,5,6,0,0,0,1
		0.04,1,0,1,0.5,0.5,0.5,0.5,1.5,3,2,1,0.6,0,0.8,0,6,5,4,0,0.6,0,0.8`), "", motion.Facts{})
	testkit.Must(t, err)
	clip, err = clip.Resample(fifty, nil)
	testkit.Must(t, err)
	data, err := npz.Encode(clip)
	testkit.Must(t, err)
	return clip, data
}

func wantSame(t *testing.T, want *motion.Clip, data []byte, given motion.Facts) *motion.Clip {
	t.Helper()
	got, err := npz.Parse(data, "", given)
	testkit.Must(t, err)
	got, err = got.Resample(want.Hz, nil)
	testkit.Must(t, err)
	if !slices.Equal(slices.Sorted(slices.Values(got.Columns())), slices.Sorted(slices.Values(want.Columns()))) {
		t.Fatalf("the columns are %v", got.Columns())
	}
	for _, name := range want.Columns() {
		if diff := cmp.Diff(want.Column(name), got.Column(name), cmpopts.EquateApprox(0, 1e-5)); diff != "" {
			t.Fatalf("%s (-want +got):\n%s", name, diff)
		}
	}
	return got
}

func TestArchivesAsNumPyReadsAndWritesThem(t *testing.T) {
	clip, data := sample(t)
	path := testkit.WriteFile(t, "clip.npz", string(data))
	testkit.Output(t, exec.Command(testkit.Python(t), "testdata/archives.py", path))
	saved := func(name string) []byte {
		return []byte(testkit.ReadFile(t, filepath.Join(filepath.Dir(path), name+".npz")))
	}
	for name, given := range map[string]motion.Facts{
		"clip": {}, "fortran": {}, "narrow": {}, "own_axes": {}, "pickled": {Joints: []string{"hip"}}, "no_rate": {Hz: fifty}, "no_bodies": {Bodies: []string{"hand", "胴"}},
	} {
		t.Run(name, func(t *testing.T) {
			if got := wantSame(t, clip, saved(name), given); got.SpinsInOwnAxes != (name == "own_axes") {
				t.Error("the root's angular velocity is taken to be in the other axes")
			}
		})
	}
	for name, want := range map[string]string{"pickled": "never loaded", "no_rate": "--source-hz", "no_bodies": "--bodies", "short": "must have the shapes", "flat": "the shape [24]"} {
		_, err := npz.Parse(saved(name), "", motion.Facts{})
		testkit.WantError(t, err, want)
	}
}

func TestHolosomasArchiveResamplesAndReadsBack(t *testing.T) {
	data := []byte(testkit.ReadFile(t, testkit.Shared(t, "peers", "holosoma_g1_wbt", "sub3_largebox_003_mj.npz")))
	_, err := npz.Parse(data, "", motion.Facts{})
	testkit.WantError(t, err, "--quat")
	clip, err := npz.Parse(data, "", motion.Facts{Quaternion: "wxyz"})
	testkit.Must(t, err)
	clip, err = clip.Resample(big.NewRat(100, 3), nil)
	testkit.Must(t, err)
	if joints, bodies := clip.Parts(); clip.Frames != 217 || len(joints) != 29 || len(bodies) != 52 || clip.SpinsInOwnAxes {
		t.Errorf("%d frames of %d joints and %d bodies", clip.Frames, len(joints), len(bodies))
	}
	data, err = npz.Encode(clip)
	testkit.Must(t, err)
	wantSame(t, clip, data, motion.Facts{})
}

// FuzzArrays damages one array inside an archive, as random bytes would never pass the archive's checksums.
func FuzzArrays(f *testing.F) {
	_, whole := sample(f)
	original, err := zip.NewReader(bytes.NewReader(whole), int64(len(whole)))
	testkit.Must(f, err)
	for i, file := range original.File {
		data, err := fs.ReadFile(original, file.Name)
		testkit.Must(f, err)
		f.Add(uint8(i), data)
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		var damaged bytes.Buffer
		archive := zip.NewWriter(&damaged)
		for i, file := range original.File {
			if i != int(which) {
				testkit.Must(t, archive.Copy(file))
			} else if array, err := archive.CreateHeader(&zip.FileHeader{Name: file.Name}); err == nil {
				_, _ = array.Write(data)
			}
		}
		testkit.Must(t, archive.Close())
		clip, err := npz.Parse(damaged.Bytes(), "", motion.Facts{})
		if err == nil {
			clip, err = clip.Resample(big.NewRat(7, 1), nil)
		}
		if err == nil && clip.Frames < 1 {
			t.Error("a clip without frames")
		}
	})
}

func TestARealArchiveInTheWrongOrderGetsAQuestion(t *testing.T) {
	data := testkit.ReadFile(t, testkit.Shared(t, "peers", "holosoma_g1_wbt", "sub3_largebox_003_mj.npz"))
	clip, err := npz.Parse([]byte(data), "box.npz", motion.Facts{Quaternion: "xyzw"})
	testkit.Must(t, err)
	_, err = clip.Resample(fifty, nil)
	testkit.WantError(t, err, "if it is wxyz")
}
