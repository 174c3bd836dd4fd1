package policy_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"math"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio/npy"

	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/testkit"
	"github.com/lockstep/lockstep/policy"
)

func readTicks(t *testing.T, text string) (header trace.Header, ticks []*trace.Tick) {
	reader, err := trace.NewReader(strings.NewReader(text), "trace")
	testkit.Must(t, err)
	for {
		next, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return reader.Header, ticks
		}
		testkit.Must(t, err)
		ticks = append(ticks, next)
	}
}

func floatsOf(t *testing.T, tick *trace.Tick, path ...string) []float32 {
	numbers, err := tick.Numbers(path...)
	testkit.Must(t, err)
	return lists.Map(numbers, func(number float64) float32 { return float32(number) })
}

// peer is a recording, and the joined model of the networks that made it.
type peer struct {
	model string
	setup policy.Setup
	ticks []*trace.Tick
	// signals has each tick's, in the order of the setup.
	signals [][][]float32
	// depths has each tick's picture, if it has one.
	depths [][]float32
	// now is the tick that is being played.
	now *trace.Tick
}

func newPeer(t *testing.T, name, file string) *peer {
	header, ticks := readTicks(t, testkit.ReadFile(t, testkit.Shared(t, "peers", name, file)))
	loaded := testkit.Ready(t, name)
	p := &peer{model: testkit.JoinedPeer(t, loaded, name), ticks: ticks, setup: policy.Setup{
		Joints:        header.Joints,
		Quaternion:    policy.QuaternionOrder(header.Quat),
		Signals:       contract.Names(loaded.Program.Observe().Inputs),
		Simulated:     true,
		WithoutGuards: true,
	}}
	p.depths = make([][]float32, len(ticks))
	for _, camera := range loaded.Contract.Cameras {
		own := policy.Camera{Name: camera.Name, Width: int(camera.Width), Height: int(camera.Height), Colors: policy.Depth}
		p.setup.Cameras = append(p.setup.Cameras, own)
		metres, size := readDepths(t, testkit.Shared(t, "peers", name, "depth.npz")), own.Width*own.Height
		for number, tick := range ticks {
			if tick.Has("depth_frame") {
				p.depths[number] = metres[size*int(floatsOf(t, tick, "depth_frame")[0]):][:size]
			}
		}
	}
	for _, tick := range ticks {
		signal := func(name string) []float32 { return floatsOf(t, tick, name) }
		p.signals = append(p.signals, lists.Map(p.setup.Signals, signal))
	}
	return p
}

func readDepths(t *testing.T, path string) []float32 {
	archive, err := zip.OpenReader(path)
	testkit.Must(t, err)
	defer func() { testkit.Must(t, archive.Close()) }()
	file, err := archive.Open("raw_mm.npy")
	testkit.Must(t, err)
	var millimetres []uint16
	testkit.Must(t, npy.Read(file, &millimetres))
	return lists.Map(millimetres, func(distance uint16) float32 { return float32(distance) / 1000 })
}

// play gives a controller the recorded states, and leaves it its own outputs and past targets.
func (p *peer) play(controller *policy.Controller) error {
	for number, tick := range p.ticks {
		p.now = tick
		if tick.Reset {
			controller.Reset()
		}
		for i, name := range p.setup.Signals {
			copy(controller.State().Signal(name), p.signals[number][i])
		}
		if depth := p.depths[number]; depth != nil {
			if err := controller.State().SetDepth(p.setup.Cameras[0].Name, depth); err != nil {
				return err
			}
		}
		if _, err := controller.Tick(policy.Timing{}); err != nil {
			return err
		}
	}
	return nil
}

func recordedOutput(t *testing.T, tick *trace.Tick, name string) []float32 {
	if !tick.Has("outputs", name) {
		_, name, _ = strings.Cut(name, "/")
	}
	return floatsOf(t, tick, "outputs", name)
}

func widen(gap float64, got, want []float32) float64 {
	for i := range want {
		gap = max(gap, math.Abs(float64(got[i]-want[i])))
	}
	return gap
}

// gaps gives how far the controller's outputs and targets are from those recorded. Other networks are infinitely far.
func (p *peer) gaps(t *testing.T, controller *policy.Controller) (outputs, targets float64) {
	var text bytes.Buffer
	recorder, err := controller.Record(&text)
	testkit.Must(t, err)
	testkit.Must(t, errors.Join(p.play(controller), recorder.Close()))
	_, ours := readTicks(t, text.String())
	for number, theirs := range p.ticks {
		own := ours[number]
		if own.Text("network") != theirs.Text("network") || len(own.Keys("outputs")) != len(theirs.Keys("outputs")) {
			outputs = math.Inf(1)
			continue
		}
		for _, name := range own.Keys("outputs") {
			outputs = widen(outputs, floatsOf(t, own, "outputs", name), recordedOutput(t, theirs, name))
		}
		for _, key := range []string{"target", "target_vel"} {
			if theirs.Has(key) {
				targets = widen(targets, floatsOf(t, own, key), floatsOf(t, theirs, key))
			}
		}
	}
	return outputs, targets
}

func TestOneStampedModelGivesTheRecordedOutputsOfSeveralNetworks(t *testing.T) {
	for name, recorded := range testkit.PeersWithNetworks {
		t.Run(name, func(t *testing.T) {
			p := newPeer(t, name, recorded.File)
			p.ticks = p.ticks[:recorded.FreeTicks]
			controller, err := policy.Open(p.model, p.setup)
			testkit.Must(t, err)
			outputs, targets := p.gaps(t, controller)
			t.Logf("outputs agree to %.2g and targets to %.2g, on %s", outputs, targets, controller.Executor())
			if !(outputs <= 1e-4 && targets <= 1e-4) {
				t.Fail()
			}
			if allocations := testing.AllocsPerRun(2, func() { _ = p.play(controller) }); allocations > 0 {
				t.Errorf("%d ticks allocate %g times", len(p.ticks), allocations)
			}
		})
	}
}

// Each action is compared, and then replaced by the recorded one, so that no rounding is fed back.
func TestEachOfTRON1sActionsIsTheRecordedOne(t *testing.T) {
	const name, action = "tron1_wheelfoot", "policy/actions"
	p := newPeer(t, name, testkit.PeersWithNetworks[name].File)
	controller, err := policy.Open(p.model, p.setup)
	testkit.Must(t, err)
	actions := 0.0
	controller.WatchNetworks(func(network string) {
		if network == "policy" {
			recorded := recordedOutput(t, p.now, action)
			actions = widen(actions, controller.Output(action), recorded)
			copy(controller.Output(action), recorded)
		}
	})
	latents, targets := p.gaps(t, controller)
	t.Logf("actions agree to %.2g, latents to %.2g and targets to %.2g", actions, latents, targets)
	if !(max(actions, latents, targets) <= 1e-4) {
		t.Fail()
	}
}

func TestSwappedFilesDoNotGiveTheRecordedOutputs(t *testing.T) {
	const name = "groot_wbc_g1"
	p := newPeer(t, name, "trace.jsonl")
	controller, err := policy.Open(testkit.Join(t, testkit.Ready(t, name), map[string]string{
		"walk":    testkit.Shared(t, "peers", name, "balance.onnx"),
		"balance": testkit.Shared(t, "peers", name, "walk.onnx"),
	}), p.setup)
	testkit.Must(t, err)
	if outputs, targets := p.gaps(t, controller); outputs < 0.1 || targets < 0.01 {
		t.Errorf("outputs agree to %g and targets to %g", outputs, targets)
	}
}
