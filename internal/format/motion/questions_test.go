package motion_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/format/motion"
	"github.com/lockstep/lockstep/internal/testkit"
)

func TestARowThatNumbersTheColumnsGetsAQuestion(t *testing.T) {
	for text, joints := range map[string]string{
		"0\n0.1\n0.2":            "a",
		"0,1\n0.1,0\n0.2,0":      "a b",
		"0.0,1.0\n0.1,0\n0.2,0":  "a b",
		"7,8\n0.1,0\n0.2,0":      "a b",
		"0;1\r\n0,1;0\r\n0,2;0":  "a b",
		"0\t1\n0.1\t0\n0.2\t0":   "a b",
		",0\n0,0.1\n1,0.2":       "a",
		",0,1\n0,0.1,0\n1,0.2,0": "a b",

		"\ufeff\"0\",\"1\"\n0.1,0\n0.2,0":             "a b",
		"# take 3\n0,1\n0.1,0\n0.2,0":                 "a b",
		"time,0,1\n0,0.1,0\n0.02,0.2,0":               "a b",
		",Unnamed: 0,0,1\n0,0,0.1,0\n1,1,0.2,0":       "a b",
		"0,2,5,3\n0.1,0,0,0\n0.2,0,0,0":               "a b c d",
		",0,1\n0,0.1,0\n0.02,0.2,0":                   "a b",
		"0,1,2,0,1\n0.1,0,0,0,0\n0.2,0,0,0,0":         "a b c d e",
		"0.0e+00,1.0e+00,2.0e+00\n0.1,0,0\n0.2,0,0\n": "a b c",
	} {
		given := motion.Facts{Hz: fifty, Joints: strings.Fields(joints)}
		_, err := resample(text, fifty, given, nil)
		testkit.WantError(t, err, "give --first-row header or --first-row frame")
		given.FirstRow = motion.FirstRowHeader
		clip, err := resample(text, fifty, given, nil)
		if err != nil || !slices.Equal(clip.Column("a"), []float64{0.1, 0.2}) {
			t.Errorf("%q with a header gives %v, %v", text, clip, err)
		}
	}
	given := motion.Facts{Hz: fifty, Joints: []string{"a", "b"}, FirstRow: motion.FirstRowFrame}
	clip, err := resample("0,1\n0.1,1", fifty, given, nil)
	if err != nil || !slices.Equal(clip.Column("a"), []float64{0, 0.1}) {
		t.Errorf("as a frame it gives %v, %v", clip, err)
	}
	given.FirstRow = motion.FirstRowHeader
	_, err = resample(",0,1\n0,0,0\n1,0,0\n5,0,0", fifty, given, nil)
	testkit.WantError(t, err, "the index goes from 1 to 5")
	_, err = resample(",0,1\n0,0,0\n0.04,0,0", fifty, given, nil)
	testkit.WantError(t, err, "it records 25 Hz, and --source-hz says 50")
	_, err = resample("0,1\n", fifty, given, nil)
	testkit.WantError(t, err, "no rows")
}

func TestOrdinaryFirstRowsGetNoQuestion(t *testing.T) {
	for _, text := range []string{"0,0,0\n0,0,0", "0,1,0\n0,1,0", "0.5,1.5,2.5\n0.5,1.5,2.5"} {
		_, err := resample(text, fifty, motion.Facts{Hz: fifty, Joints: []string{"a", "b", "c"}}, nil)
		testkit.Must(t, err)
	}
	if clip := resampled(t, "Unnamed: 0,t,a\n0,1,2\n1,1.02,2", fifty); !slices.Equal(clip.Columns(), []string{"a", "a_vel"}) {
		t.Errorf("under names, it gives %v", clip.Columns())
	}
}

// standing spells a frame whose root has a pitch and then a yaw, in degrees.
func standing(order string, pitch, yaw float64) string {
	sp, cp := math.Sincos(pitch * math.Pi / 360)
	sy, cy := math.Sincos(yaw * math.Pi / 360)
	q := []any{cy * cp, -sy * sp, cy * sp, sy * cp}
	if order == "xyzw" {
		q = append(q[1:], q[0])
	}
	return fmt.Sprintf("0,0,1,%g,%g,%g,%g,0.5\n", q...)
}

func TestARootThatStartsUpsideDownGetsAQuestion(t *testing.T) {
	read := func(text, order string, answered bool) (*motion.Clip, error) {
		return resample(text, fifty, motion.Facts{Hz: fifty, Joints: []string{"hip"}, Quaternion: order, StartsTilted: answered}, nil)
	}
	for yaw := 0.0; yaw <= 130; yaw += 15 {
		_, err := read(standing("wxyz", 5, yaw), "xyzw", false)
		testkit.WantError(t, err, "if it is wxyz")
		_, err = read(standing("xyzw", 5, 180-yaw), "wxyz", false)
		testkit.WantError(t, err, "if it is xyzw")
	}
	// Standing, leaning and lying are no cause for one, and nor is a somersault later on.
	for _, order := range []string{"wxyz", "xyzw"} {
		for yaw := -180.0; yaw < 180; yaw += 30 {
			for _, pitch := range []float64{0, 50, 90, -100} {
				_, err := read(standing(order, pitch, yaw)+standing(order, 180, yaw), order, false)
				testkit.Must(t, err)
			}
		}
	}
	handstand := standing("wxyz", 170, 0)
	_, err := read(handstand, "wxyz", false)
	testkit.WantError(t, err, "its root starts upside down, tilted by 170°")
	clip, err := read(handstand, "wxyz", true)
	testkit.Must(t, err)
	// The answer lasts in the file.
	wantColumn(t, resampled(t, string(clip.CSV()), fifty), "root_qy", 1e-8, func(float64) float64 { return math.Sin(85 * math.Pi / 180) })
}

func TestAPlayerAsksAboutTheContractsRoot(t *testing.T) {
	loaded := testkit.LoadText(t, testkit.Starter(t))
	clip, err := motion.ParseCSV([]byte("t,pelvis_qw,pelvis_qx,pelvis_qy,pelvis_qz\n0,0,1,0,0\n0.02,0,1,0,0"), "clip.csv", motion.Facts{})
	testkit.Must(t, err)
	_, err = motion.NewTarget(loaded.Contract, nil).Bind(clip)
	testkit.WantError(t, err, "its pelvis starts upside down")
}
