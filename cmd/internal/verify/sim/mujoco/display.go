package mujoco

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/lockstep/lockstep/internal/base/tool"
)

// Display is a process that draws a scene. Any goroutine may use it.
type Display struct {
	scene      *Scene
	turn       sync.Mutex
	process    *exec.Cmd
	requests   io.WriteCloser
	replies    io.Reader
	complaints *bytes.Buffer
	// film is the file of a video that has been started.
	film string
}

// message is one request. Each is answered by a length and that many bytes.
type message map[string]any

func (s *Scene) startDisplay(interpreter, graphics string, first message) (_ *Display, err error) {
	d := &Display{scene: s}
	d.process, d.complaints = s.script(interpreter, "display.py", graphics)
	if d.requests, err = d.process.StdinPipe(); err != nil {
		return nil, err
	}
	if d.replies, err = d.process.StdoutPipe(); err != nil {
		return nil, err
	}
	if err := d.process.Start(); err != nil {
		return nil, err
	}
	_, err = d.ask(s.Start, first)
	return d, err
}

func (d *Display) ask(qpos []float64, request message) (reply []byte, err error) {
	d.turn.Lock()
	defer d.turn.Unlock()
	request["qpos"] = qpos
	var length uint32
	err = json.NewEncoder(d.requests).Encode(request)
	if err == nil {
		err = binary.Read(d.replies, binary.LittleEndian, &length)
	}
	if err == nil {
		reply = make([]byte, length)
		_, err = io.ReadFull(d.replies, reply)
	}
	if err != nil {
		exit := d.end()
		return nil, errors.New(lastLine(d.complaints, exit))
	}
	return reply, nil
}

// Close ends the process. If it has failed, a request has said so.
func (d *Display) Close() { _ = d.end() }

func (d *Display) end() error {
	_ = d.requests.Close() // the process may have ended
	return d.process.Wait()
}

func lacksScreen() bool {
	return runtime.GOOS == "linux" && os.Getenv("DISPLAY") == "" && os.Getenv("WAYLAND_DISPLAY") == ""
}

// Offscreen returns a display for cameras and videos. Without a screen it tries the two ways to draw without one.
func (s *Scene) Offscreen() (display *Display, err error) {
	ways := []string{os.Getenv("MUJOCO_GL")}
	if ways[0] == "" && lacksScreen() {
		ways = []string{"egl", "osmesa"}
	}
	for _, graphics := range ways {
		if display, err = s.startDisplay(s.python, graphics, message{"do": "probe"}); err == nil {
			return display, nil
		}
	}
	const advice = "Without a screen, install EGL or OSMesa, as with apt install libosmesa6"
	return nil, tool.Missing(fmt.Sprintf("MuJoCo cannot draw: %v. %s", err, advice))
}

// Picture gives a camera's, as three bytes or one float32 for each pixel.
func (d *Display) Picture(qpos []float64, camera string, width, height int, isDepth bool) ([]byte, error) {
	return d.ask(qpos, message{"do": "picture", "camera": camera, "width": width, "height": height, "is_depth": isDepth})
}

// FilmRate is the frames of a video in a second, and FilmMark a text near its start.
const (
	FilmRate = 25
	FilmMark = "lockstep sim"
)

// StartFilm begins a video that follows the robot, in the format of a path.
func (d *Display) StartFilm(path string) (err error) {
	extension := strings.ToLower(filepath.Ext(path))
	d.film = filepath.Join(d.scene.dir, "film"+extension)
	request := message{"do": "start_film", "path": d.film, "rate": FilmRate, "body": d.scene.Top}
	switch extension {
	case ".gif":
		request["width"], request["height"], request["ffmpeg"] = 400, 300, ""
		_, err = tool.PythonWith("PIL", "pillow")
	case ".mp4":
		request["width"], request["height"] = 960, 720
		request["ffmpeg"], err = tool.Find("ffmpeg", "it, or name a .gif file")
	default:
		err = fmt.Errorf("%s: a video is a .gif or an .mp4 file", path)
	}
	if err == nil {
		_, err = d.ask(d.scene.Start, request)
	}
	return err
}

// AddFrame adds one to the video.
func (d *Display) AddFrame(qpos []float64) error {
	_, err := d.ask(qpos, message{"do": "add_frame"})
	return err
}

// EndFilm returns the video.
func (d *Display) EndFilm() ([]byte, error) {
	if _, err := d.ask(d.scene.Start, message{"do": "end_film"}); err != nil {
		return nil, err
	}
	return os.ReadFile(d.film)
}

// Window opens MuJoCo's viewer.
func (s *Scene) Window() (*Display, error) {
	if lacksScreen() {
		return nil, errors.New("--view needs a screen, and DISPLAY is not set. --video needs none")
	}
	interpreter := s.python
	// There the viewer must have the main thread, which MuJoCo's own launcher arranges.
	if runtime.GOOS == "darwin" {
		interpreter = filepath.Join(filepath.Dir(interpreter), "mjpython")
	}
	window, err := s.startDisplay(interpreter, "glfw", message{"do": "open_window", "body": s.Top})
	if err != nil {
		return nil, fmt.Errorf("MuJoCo's viewer cannot open: %w", err)
	}
	return window, nil
}

// Input is what the user has done in the viewer.
type Input struct {
	IsOpen bool `json:"is_open"`
	// Keys has GLFW's codes.
	Keys []int `json:"keys"`
	// Forces are those of the mouse, as Physics takes them.
	Forces []float64 `json:"forces"`
}

// Show draws a pose in the viewer, with two columns of text.
func (d *Display) Show(qpos []float64, labels, values []string) (input Input, err error) {
	reply, err := d.ask(qpos, message{
		"do": "show", "labels": strings.Join(labels, "\n"), "values": strings.Join(values, "\n"),
	})
	if err != nil {
		return input, err
	}
	err = json.Unmarshal(reply, &input)
	return input, err
}
