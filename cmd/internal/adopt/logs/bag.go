package logs

import (
	"bufio"
	"bytes"
	_ "embed"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/scratch"
	"github.com/lockstep/lockstep/internal/base/tool"
)

//go:embed read_bag.py
var bagScript []byte

// bagAnswer is a line from the script.
type bagAnswer struct {
	// Types gives each topic's, in the first answer.
	Types      map[string]string
	Topic      string
	Names      []string
	Rows       int
	Error      string
	IsTooLarge bool `json:"is_too_large"`
	IsDone     bool `json:"is_done"`
}

// readBag reads the topics whose types it knows, and any other that the map names.
func (l *Log) readBag(given *logMap) (*contents, error) {
	if _, err := os.Stat(l.path); err != nil {
		return nil, err
	}
	interpreter, err := tool.Python("rosbags")
	if err != nil {
		return nil, fmt.Errorf("%s is a ROS bag, and %w", l.path, err)
	}
	const aYear = 365 * 24 * 3600
	request, err := json.Marshal(map[string]any{
		"path": l.path, "types": knownTypes, "topics": given.topics(), "layouts": unitreeLayouts(), "most": maxValues,
		"from": min(max(0, given.from-lookBack), aYear), "to": min(given.to+lookBack, aYear),
	})
	if err != nil {
		return nil, err
	}
	// Python looks for modules in its script's folder, which must not be one that a bag came with.
	dir, err := scratch.Dir()
	if err != nil {
		return nil, err
	}
	defer func() { _ = scratch.Remove(dir) }()
	var complaints bytes.Buffer
	python := exec.Command(interpreter, filepath.Join(dir, "read_bag.py"))
	python.Stdin, python.Stderr = bytes.NewReader(request), &complaints
	python.Env = append(os.Environ(), "OPENBLAS_NUM_THREADS=1")
	output, err := python.StdoutPipe()
	if err := errors.Join(err, os.WriteFile(python.Args[1], bagScript, 0o600)); err != nil {
		return nil, err
	}
	if err := python.Start(); err != nil {
		return nil, err
	}
	file, err := receiveBag(bufio.NewReader(output))
	_, _ = python.Process.Kill(), python.Wait() // it has ended, or is of no more use
	if errors.Is(err, errEnded) {
		text := strings.TrimSpace(complaints.String())
		err = fmt.Errorf("%w: %s", err, text[strings.LastIndexByte(text, '\n')+1:])
	}
	if err != nil {
		return nil, l.errorAt(0, "%v", err)
	}
	return file, nil
}

var errEnded = errors.New("rosbags, which must be of version 0.11 or later, ended while reading it")

func receiveBag(answers *bufio.Reader) (*contents, error) {
	file := &contents{}
	var types map[string]string
	for {
		var answer bagAnswer
		line, err := answers.ReadBytes('\n')
		switch {
		case err != nil || json.Unmarshal(line, &answer) != nil:
			return nil, errEnded
		case answer.IsTooLarge:
			return nil, fmt.Errorf(`a log may have at most %d values: give "from" and "to" in a --map`, maxValues)
		case answer.Error != "":
			return nil, fmt.Errorf("rosbags cannot read it: %.300s", answer.Error)
		case answer.Types != nil:
			types = answer.Types
		case answer.IsDone:
			file.unread = slices.Sorted(maps.Keys(types))
			return file, nil
		default:
			topic, err := receiveTopic(answers, answer)
			if err != nil {
				return nil, err
			}
			topic.messageType = types[topic.topic]
			delete(types, topic.topic)
			file.streams = append(file.streams, topic)
		}
	}
}

func receiveTopic(answers *bufio.Reader, head bagAnswer) (*stream, error) {
	columns := make([][]float64, 2+len(head.Names))
	for i := range columns {
		columns[i] = make([]float64, head.Rows)
		if binary.Read(answers, binary.LittleEndian, columns[i]) != nil {
			return nil, errEnded
		}
	}
	topic := &stream{topic: head.Topic, received: columns[0], times: withoutJitter(columns[0], columns[1])}
	for i, name := range head.Names {
		topic.add(head.Topic+":"+name, columns[2+i])
	}
	return topic, nil
}
