package sim_test

import (
	"bufio"
	"bytes"
	"image/gif"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/testkit"
)

func TestAVideoShowsTheRobotMoving(t *testing.T) {
	t.Parallel()
	args, path := []string{testkit.StampedPup(t, ""), pupScene(t), "--command", "0.5,0,0", "--seconds", "0.2"}, filepath.Join(t.TempDir(), "a.gif")
	inEachVersion(t, func(t *testing.T, python string) {
		if r := simulateWith(t, python, with(args, "--video", path)...); r.exit != 0 {
			t.Fatal(r.text)
		}
		video, err := gif.DecodeAll(strings.NewReader(testkit.ReadFile(t, path)))
		testkit.Must(t, err)
		orange := 0
		for _, index := range video.Image[0].Pix {
			if red, _, blue, _ := video.Image[0].Palette[index].RGBA(); red > 2*blue {
				orange++
			}
		}
		if len(video.Image) != 5 || video.Delay[0] != 4 || orange < 1000 {
			t.Errorf("%d frames, and %d pixels have the pup's colour", len(video.Image), orange)
		}
	})

	python := testkit.Installed(t, "LOCKSTEP_MUJOCO_PYTHON", "ffmpeg")
	program := testkit.Output(t, exec.Command(python, "-c", "import imageio_ffmpeg; print(imageio_ffmpeg.get_ffmpeg_exe(), end='')"))
	dir := t.TempDir()
	testkit.Must(t, os.Symlink(program, filepath.Join(dir, "ffmpeg")))
	path = filepath.Join(dir, "a.mp4")
	c := command(t, python, with(args, "--video", path, "--seconds", "0.08")...)
	c.Env = append(c.Env, "PATH="+dir)
	testkit.Output(t, c)
	if pixels := testkit.Output(t, exec.Command(program, "-i", path, "-f", "rawvideo", "-pix_fmt", "gray", "-")); len(pixels) != 2*960*720 {
		t.Errorf("it has %d pixels", len(pixels))
	}
}

// screen starts an X server, and gives the variable that names it.
func screen(t *testing.T) string {
	for _, program := range []string{"Xvfb", "xdotool"} {
		if _, err := exec.LookPath(program); err != nil {
			testkit.Missing(t, "needs "+program)
		}
	}
	server := exec.Command("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "480x360x24")
	output, err := server.StdoutPipe()
	testkit.Must(t, err)
	testkit.Must(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Signal(os.Interrupt)
		_ = server.Wait()
	})
	number, err := bufio.NewReader(output).ReadString('\n')
	testkit.Must(t, err)
	return "DISPLAY=:" + strings.TrimSpace(number)
}

func TestTheViewersKeys(t *testing.T) {
	model, scene := testkit.StampedPup(t, ""), pupScene(t)
	inEachVersion(t, func(t *testing.T, python string) {
		display, trace, temporary := screen(t), filepath.Join(t.TempDir(), "run.jsonl"), t.TempDir()
		c := exec.Command(testkit.Command(t), "sim", model, scene, "--view", "--json", "--trace", trace)
		var output bytes.Buffer
		c.Env, c.Stdout = append(os.Environ(), display, "LOCKSTEP_PYTHON="+python, "TMPDIR="+temporary), &output
		testkit.Must(t, c.Start())
		defer func() { _ = c.Process.Kill() }()
		xdotool := func(args ...string) string {
			tool := exec.Command("xdotool", args...)
			tool.Env = append(os.Environ(), display)
			text, _ := tool.Output()
			return strings.TrimSpace(string(text))
		}
		// The trace so far lies in a temporary file, and shows when a key has acted.
		await := func(text string, count int) {
			t.Helper()
			for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(50 * time.Millisecond) {
				paths, _ := filepath.Glob(filepath.Join(temporary, "*", "trace.jsonl"))
				if slices.ContainsFunc(paths, func(path string) bool { return strings.Count(testkit.ReadFile(t, path), text) >= count }) {
					return
				}
			}
			t.Fatalf("the trace never had %s: %s", text, &output)
		}
		await(`"reset":true`, 1)
		window := xdotool("search", "--sync", "--name", "MuJoCo")
		xdotool("mousemove", "240", "180", "windowfocus", "--sync", window)
		xdotool("key", "Up", "Up", "7", "Right")
		await(`"command":[0.2,0.1,-0.1]`, 1)
		xdotool("key", "Return", "space")
		await("the operator has stopped it", 1)
		xdotool("key", "8", "BackSpace")
		await(`"reset":true`, 2)
		// Ctrl-C ends it as closing the window does.
		if python == testkit.Python(t) {
			xdotool("key", "ctrl+q")
		} else {
			testkit.Must(t, c.Process.Signal(os.Interrupt))
		}
		_ = c.Wait()
		if r := decode(t, c, output.Bytes()); r.exit != 0 || r.Stopped {
			t.Error(r.text)
		}
		wantReplay(t, model, trace)
	})
}
