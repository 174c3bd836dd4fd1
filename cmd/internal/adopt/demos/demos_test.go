package demos_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/parquet-go/parquet-go"

	"github.com/lockstep/lockstep/cmd/internal/adopt/demos"
	"github.com/lockstep/lockstep/internal/testkit"
	pb "github.com/lockstep/lockstep/schema/contractpb"
)

func open(t *testing.T, dir string, c *pb.Contract) *demos.Dataset {
	t.Helper()
	dataset, err := demos.Open(dir, c)
	testkit.Must(t, err)
	return dataset
}

func aloha(t *testing.T) *demos.Dataset {
	testkit.Python(t)
	return open(t, testkit.Shared(t, "peers", "act_chunking", "episodes"), testkit.Ready(t, "act_chunking").Contract)
}

func moments(t *testing.T, dataset *demos.Dataset, split demos.Split) map[string][]float64 {
	t.Helper()
	n, err := dataset.Normalize(split, demos.MeanStd, 0.01)
	testkit.Must(t, err)
	return map[string][]float64{"qpos_mean": n.State.Mean, "qpos_std": n.State.Std, "action_mean": n.Action.Mean, "action_std": n.Action.Std}
}

func TestACTsEpisodes(t *testing.T) {
	dataset := aloha(t)
	var recorded struct {
		First map[string][]float64 `json:"episode_0"`
		All   map[string][]float64 `json:"all_valid_frames"`
	}
	testkit.Must(t, json.Unmarshal([]byte(testkit.ReadFile(t, testkit.Shared(t, "peers", "act_chunking", "stats.json"))), &recorded))
	got := []map[string][]float64{moments(t, dataset, demos.Split{Training: []string{"episode_0"}}), moments(t, dataset, dataset.NewSplit(0, 0))}
	if diff := cmp.Diff([]map[string][]float64{recorded.First, recorded.All}, got, cmpopts.EquateApprox(0, 2e-7)); diff != "" {
		t.Error(diff)
	}
	found, err := dataset.Align()
	testkit.Must(t, err)
	if diff := cmp.Diff([]*int{new(-2), new(-2), new(-2), new(-1)}, []*int{found.Distance.Offset, found.Grippers.Offset, found.RecommendedOffset, found.LabelOffset}); diff != "" {
		t.Error(diff)
	}
}

func TestHDF5ThatIsRefused(t *testing.T) {
	testkit.Python(t)
	other := testkit.Arms(t, `training: data: state_column: "observations/effort"`).Contract
	for want, dataset := range map[string]*demos.Dataset{
		"no column 'observations/effort'": open(t, aloha(t).Path, other),
		"episode_0.hdf5":                  open(t, filepath.Dir(testkit.WriteFile(t, "episode_0.hdf5", "not that")), nil),
	} {
		_, err := dataset.Align()
		testkit.WantError(t, err, want)
	}
}

type frame struct {
	Episode int64     `parquet:"episode_index"`
	Time    float32   `parquet:"timestamp"`
	State   []float32 `parquet:"observation.state,list"`
	Action  []float32 `parquet:"action,list"`
}

// recording is a LeRobot dataset of ALOHA's joints, in which the arms and the grippers each lag by some frames.
type recording struct {
	episodes, armLag, gripperLag int
	still                        bool
	edit                         func([]frame) []frame
	info                         [2]string
}

func (r recording) write(t testing.TB) string {
	const length = 80
	random, frames := rand.New(rand.NewPCG(1, 2)), []frame{}
	for episode := range r.episodes {
		for now := range length {
			f := frame{Episode: int64(episode), Time: float32(now) / 50}
			for joint := range 14 {
				lag, motion := r.armLag, func(at int) float64 { return math.Sin(float64(at)/9+float64(joint+episode)) / 2 }
				if joint%7 == 6 {
					lag, motion = r.gripperLag, func(at int) float64 { return float64((at + 10) / 25 % 2) }
				}
				if r.still {
					motion = func(int) float64 { return 0.3 }
				}
				f.State, f.Action = append(f.State, float32(motion(now-lag)+0.001*random.NormFloat64())), append(f.Action, float32(motion(now)))
			}
			frames = append(frames, f)
		}
	}
	if r.edit != nil {
		frames = r.edit(frames)
	}
	dir := t.TempDir()
	info := fmt.Sprintf(`{"fps": 50, "total_episodes": %d, "total_frames": %d, "features": {"timestamp": {"shape": [1]},
		"observation.state": {"shape": [14], "names": null}, "action": {"shape": [14], "names": null}}}`, r.episodes, len(frames))
	for _, folder := range []string{"meta", "data/chunk-000"} {
		testkit.Must(t, os.MkdirAll(filepath.Join(dir, folder), 0o750))
	}
	testkit.Must(t, os.WriteFile(filepath.Join(dir, "meta/info.json"), []byte(strings.Replace(info, r.info[0], r.info[1], 1)), 0o600))
	testkit.Must(t, parquet.WriteFile(filepath.Join(dir, parquetFile), frames, parquet.MaxRowsPerRowGroup(400)))
	return dir
}

const parquetFile, parquetColumns = "data/chunk-000/file-000.parquet", `training: data: state_column: "observation.state"`

func TestAlignRecommendsOnlyWhatBothKindsOfEvidenceShow(t *testing.T) {
	c := testkit.Arms(t, parquetColumns).Contract
	dropFrames := func(frames []frame) []frame {
		return slices.DeleteFunc(frames, func(f frame) bool { return int(50*f.Time+0.5)%25 == 15 && f.Episode > 0 })
	}
	for name, want := range map[string]struct {
		recording
		distance, edges, recommended *int
	}{
		"agree":          {recording{armLag: 3, gripperLag: 3}, new(-3), new(-3), new(-3)},
		"no lag":         {recording{}, new(0), new(0), new(0)},
		"disagree":       {recording{armLag: 1, gripperLag: 3}, new(-1), new(-3), nil},
		"out of reach":   {recording{armLag: 6, gripperLag: 6}, nil, nil, nil},
		"nothing moves":  {recording{still: true}, nil, nil, nil},
		"dropped frames": {recording{armLag: 2, gripperLag: 2, edit: dropFrames}, new(-2), new(-2), new(-2)},
	} {
		want.episodes = 4
		found, err := open(t, want.write(t), c).Align()
		testkit.Must(t, err)
		if diff := cmp.Diff([]*int{want.distance, want.edges, want.recommended}, []*int{found.Distance.Offset, found.Grippers.Offset, found.RecommendedOffset}); diff != "" || (found.UnevenSteps > 0) != (want.edit != nil) {
			t.Errorf("%s, %d uneven steps: %s", name, found.UnevenSteps, diff)
		}
	}
}

// inEach makes an edit of a recording from one of a frame.
func inEach(edit func(*frame)) func([]frame) []frame {
	return func(frames []frame) []frame {
		for i := range frames {
			edit(&frames[i])
		}
		return frames
	}
}

func TestAlignRecommendsNothingForABrokenRecording(t *testing.T) {
	c := testkit.Arms(t, parquetColumns).Contract
	edited := func(edit func(*frame)) recording { return recording{armLag: 2, gripperLag: 2, edit: inEach(edit)} }
	swap := func(f *frame) { f.State, f.Action = f.Action, f.State }
	inOne := func(edit func(*frame)) recording {
		return edited(func(f *frame) {
			if f.Episode == 3 {
				edit(f)
			}
		})
	}
	for name, broken := range map[string]struct {
		recording
		want string
	}{
		"swapped":          {edited(swap), "the state comes before the action"},
		"far ahead":        {recording{armLag: -6, gripperLag: -6}, "the state comes before the action"},
		"grippers ahead":   {recording{armLag: 2, gripperLag: -2}, "the state comes before the action"},
		"one episode":      {inOne(swap), "in episode_3, the state comes before"},
		"one joint":        {edited(func(f *frame) { f.State[0], f.Action[0] = f.Action[0], f.State[0] }), "for left_waist, the state comes before"},
		"a copy":           {edited(func(f *frame) { f.Action = f.State }), "a copy of the state"},
		"two joints":       {edited(func(f *frame) { f.State[0], f.State[3] = f.State[3], f.State[0] }), "the state does not follow"},
		"a sign":           {edited(func(f *frame) { f.State[0] *= -1 }), "for left_waist, the state does not follow"},
		"a zero":           {edited(func(f *frame) { f.State[0] += 0.8 }), "for left_waist, the state does not follow"},
		"a dead encoder":   {edited(func(f *frame) { f.State[0] = 0 }), "for left_waist, the state does not follow"},
		"gripper's sense":  {edited(func(f *frame) { f.State[6] = 1 - f.State[6] }), "for left_gripper, the state does not follow"},
		"a frozen episode": {inOne(func(f *frame) { clear(f.State[1:]) }), "in episode_3, the state does not follow"},
		"disagreement":     {recording{armLag: 1, gripperLag: 3}, "the arms give the offset -1, and the grippers -3"},
		"out of reach":     {recording{armLag: 6, gripperLag: 6}, "over 3 frames"},
		"stuttering clock": {inOne(func(f *frame) { f.Time += float32(int(50*f.Time+0.5)/4) / 25 }), "19 of the 79 steps"},
	} {
		broken.episodes = 4
		found, err := open(t, broken.write(t), c).Align()
		testkit.Must(t, err)
		if !strings.Contains(found.Findings.Error(), broken.want) || found.RecommendedOffset != nil || found.LabelOffset != nil || found.LagSeconds != nil {
			t.Errorf("%s: %v, with the offset %v", name, found.Findings, found.RecommendedOffset)
		}
	}
	// With a contract, these are refused for their rate.
	for want, edit := range map[string]func(*frame){"stand still": func(f *frame) { f.Time = 0 }, "give 25 Hz": func(f *frame) { f.Time *= 2 }} {
		found, err := open(t, recording{episodes: 1, armLag: 2, gripperLag: 2, edit: inEach(edit)}.write(t), nil).Align()
		testkit.Must(t, err)
		testkit.WantError(t, found.Findings.Err(), want)
	}
}

func TestASaggingArmAndABlockedGripperAreNotBroken(t *testing.T) {
	r := recording{episodes: 4, armLag: 2, gripperLag: 2, edit: inEach(func(f *frame) {
		f.State[1] = 0.9*f.State[1] - 0.1
		f.State[6] = max(f.State[6], 0.8)
	})}
	found, err := open(t, r.write(t), testkit.Arms(t, parquetColumns).Contract).Align()
	testkit.Must(t, err)
	if found.Findings != nil || !cmp.Equal(found.LabelOffset, new(-1)) {
		t.Errorf("%v, with the offset %v", found.Findings, found.LabelOffset)
	}
}

func TestOnlyTrainingEpisodesCount(t *testing.T) {
	plain := open(t, recording{episodes: 5}.write(t), nil)
	split := plain.NewSplit(7, 0.2)
	for _, id := range plain.IDs {
		changed := open(t, recording{episodes: 5, edit: func(frames []frame) []frame {
			at := slices.IndexFunc(frames, func(f frame) bool { return fmt.Sprint("episode_", f.Episode) == id })
			frames[at].State[0], frames[at].Action[0] = 9, 9
			return frames
		}}.write(t), nil)
		if same := cmp.Equal(moments(t, plain, split), moments(t, changed, changed.NewSplit(7, 0.2))); same != slices.Equal(split.Validation, []string{id}) {
			t.Errorf("with %v kept out, a change to %s leaves the statistics as they were: %v", split.Validation, id, same)
		}
	}
	kept := map[string]bool{}
	for seed := range uint64(30) {
		kept[plain.NewSplit(seed, 0.01).Validation[0]] = true
	}
	if len(kept) != 5 || len(plain.NewSplit(0, 0.99).Training) != 1 {
		t.Errorf("the seeds kept out only %v, or a split has nothing to train on", kept)
	}
}

func TestRelativeActionsAreMeasuredOverAChunksValidRows(t *testing.T) {
	ramp := func(frames []frame) []frame {
		for i := range frames[:3] {
			frames[i].State[0], frames[i].Action[0] = float32(i), float32(i)+0.25
		}
		return frames[:3]
	}
	c := testkit.Arms(t, parquetColumns+`, action: {semantics: "raw", scale: 2, offset: "measured", measured_at: "observe", chunk: horizon: 2}`).Contract
	dataset := open(t, recording{episodes: 1, edit: ramp}.write(t), c)
	// The rows are (0.25, 1.25), (0.25, 1.25) and (0.25), halved.
	if got := moments(t, dataset, dataset.NewSplit(0, 0))["action_mean"][0]; math.Abs(got-0.325) > 1e-12 {
		t.Errorf("the mean is %v", got)
	}
}

func TestMemoryIsFlat(t *testing.T) {
	live := func(episodes int) (most uint64) {
		dataset := open(t, recording{episodes: episodes}.write(t), nil)
		dataset.Progress = func(done, _ int) {
			if done%(episodes/4) == 0 {
				var memory runtime.MemStats
				runtime.GC()
				runtime.GC() // which empties the pools
				runtime.ReadMemStats(&memory)
				most = max(most, memory.HeapAlloc)
			}
		}
		moments(t, dataset, dataset.NewSplit(0, 0))
		return most
	}
	// The further episodes hold 8 MB of numbers.
	few, many := live(40), live(400)
	t.Logf("%d and %d bytes", few, many)
	if many > few+1<<20 {
		t.Fail()
	}
}

func TestDatasetsThatAreRefused(t *testing.T) {
	c := testkit.Arms(t, parquetColumns).Contract
	swapped, _ := json.Marshal(slices.Concat(c.PolicyJoints[7:], c.PolicyJoints[:7]))
	for want, r := range map[string]recording{
		"collected at 30 Hz":           {info: [2]string{`"fps": 50`, `"fps": 30`}},
		"collected at 25 Hz":           {edit: inEach(func(f *frame) { f.Time *= 2 })},
		"far outside its limits":       {edit: inEach(func(f *frame) { f.State[0] *= 57 })},
		"its time goes from":           {edit: inEach(func(f *frame) { f.Time = -f.Time })},
		"has 13 values in a frame":     {edit: inEach(func(f *frame) { f.State = f.State[1:] })},
		"action is not finite":         {edit: inEach(func(f *frame) { f.Action[3] = float32(math.NaN()) })},
		`is "right_waist"`:             {info: [2]string{`"names": null`, `"names": {"motors": ` + string(swapped) + "}"}},
		"is the download or the recor": {info: [2]string{`"total_episodes": 2`, `"total_episodes": 3`}},
	} {
		r.episodes = 2
		dataset, err := demos.Open(r.write(t), c)
		if err == nil {
			_, err = dataset.Normalize(dataset.NewSplit(0, 0), demos.MeanStd, 0.01)
		}
		testkit.WantError(t, err, want)
	}
}

func TestSplitsThatAreRefused(t *testing.T) {
	dataset := open(t, recording{episodes: 2}.write(t), nil)
	for want, text := range map[string]string{
		"listed twice":    `{"training": ["episode_0", "episode_1"], "validation": ["episode_1"]}`,
		"does not list":   `{"training": ["episode_0"], "validation": []}`,
		"has no episode":  `{"training": ["episode_0", "episode_1"], "validation": ["episode_9"]}`,
		"has no training": `{"training": [], "validation": ["episode_0", "episode_1"]}`,
	} {
		_, err := dataset.ReadSplit(testkit.WriteFile(t, "split.json", text))
		testkit.WantError(t, err, want)
	}
}

func TestADamagedParquetFileIsAnError(t *testing.T) {
	dir, random := recording{episodes: 1}.write(t), rand.New(rand.NewPCG(3, 4))
	whole := testkit.ReadFile(t, filepath.Join(dir, parquetFile))
	for range 40 {
		damaged := []byte(whole)
		damaged[random.IntN(len(damaged))] ^= 0x10
		testkit.Must(t, os.WriteFile(filepath.Join(dir, parquetFile), damaged[:len(damaged)-random.IntN(2)], 0o600))
		if dataset, err := demos.Open(dir, nil); err != nil {
			testkit.WantError(t, err, dir)
		} else if _, err = dataset.Align(); err != nil {
			testkit.WantError(t, err, dir)
		}
	}
}

func TestStoredZerosAtAnEpisodesEndAreLeftOut(t *testing.T) {
	plain, padded := open(t, recording{episodes: 1}.write(t), nil), open(t, recording{episodes: 1, edit: func(frames []frame) []frame {
		return append(frames, slices.Repeat([]frame{{State: make([]float32, 14), Action: make([]float32, 14)}}, 20)...)
	}}.write(t), nil)
	if diff := cmp.Diff(moments(t, plain, plain.NewSplit(0, 0)), moments(t, padded, plain.NewSplit(0, 0))); diff != "" || len(padded.Notes) != 1 {
		t.Error(diff, padded.Notes)
	}
}
