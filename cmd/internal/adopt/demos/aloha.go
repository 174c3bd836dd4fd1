package demos

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/scratch"
	"github.com/lockstep/lockstep/internal/base/tool"
	"github.com/lockstep/lockstep/templates"
)

// openALOHA takes each HDF5 file for an episode. h5py reads them, as it wrote them.
func (d *Dataset) openALOHA() error {
	entries, err := os.ReadDir(d.Path)
	if err != nil {
		return err
	}
	paths := map[string]string{}
	for _, entry := range entries {
		if entry.IsDir() {
			d.note("folders inside it, such as %s, are not read", entry.Name())
		}
		// A name with a dot in front is a file system's own note.
		extension := filepath.Ext(entry.Name())
		if slices.Contains([]string{".hdf5", ".h5"}, strings.ToLower(extension)) && entry.Name()[0] != '.' {
			id := strings.TrimSuffix(entry.Name(), extension)
			if paths[id] != "" {
				return fmt.Errorf("%s has two files of the episode %s", d.Path, id)
			}
			d.IDs = append(d.IDs, id)
			paths[id] = filepath.Join(d.Path, entry.Name())
		}
	}
	slices.SortFunc(d.IDs, compareIDs)
	d.Format = "ALOHA"
	d.Columns.State = cmp.Or(d.Columns.State, "observations/qpos")
	d.Columns.Action = cmp.Or(d.Columns.Action, "action")
	d.read = func(ids []string, visit func(*Episode) error) error {
		return d.readHDF5(ids, lists.Map(ids, func(id string) string { return paths[id] }), visit)
	}
	return nil
}

func (d *Dataset) readHDF5(ids, paths []string, visit func(*Episode) error) error {
	type column struct {
		Name     string
		Required bool
	}
	interpreter, err := tool.Python("h5py")
	if err != nil {
		return err
	}
	columns := []column{
		{Name: d.Columns.State, Required: true},
		{Name: d.Columns.Action, Required: true},
		{Name: cmp.Or(d.Columns.Time, usualTime), Required: d.Columns.Time != ""},
	}
	script, unrendered := templates.Render("python/episodes.py.tmpl", nil)
	request, unencoded := json.Marshal(map[string]any{"Paths": paths, "Columns": columns, "Most": MaxValues})
	// Python looks for modules in its script's folder, which must not be one that a dataset came with.
	dir, err := scratch.Dir()
	if err != nil {
		return err
	}
	defer func() { _ = scratch.Remove(dir) }()
	python := exec.Command(interpreter, filepath.Join(dir, "episodes.py"))
	python.Stdin, python.Stderr = bytes.NewReader(request), os.Stderr
	output, err := python.StdoutPipe()
	if err = errors.Join(err, unrendered, unencoded, os.WriteFile(python.Args[1], script, 0o600)); err != nil {
		return err
	}
	if err = python.Start(); err != nil {
		return err
	}
	defer func() { _, _ = python.Process.Kill(), python.Wait() }() // it has ended, or is of no more use
	answers := bufio.NewReader(output)
	for i, id := range ids {
		var tables [3][][]float64
		for at := range tables {
			if tables[at], err = receive(answers); err != nil {
				return refuse(paths[i], finding.Invalid, "", "%v", err)
			}
		}
		if err := visit(&Episode{id, tables[0], tables[1], slices.Concat(tables[2]...)}); err != nil {
			return err
		}
	}
	return nil
}

func receive(answers *bufio.Reader) ([][]float64, error) {
	var head struct {
		Rows, Width int
		Error       string
	}
	line, err := answers.ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(line, &head)
	}
	if err != nil {
		return nil, fmt.Errorf("h5py ended while reading it: %w", err)
	}
	if head.Error != "" {
		return nil, errors.New(head.Error)
	}
	values := make([]float64, head.Rows*head.Width)
	err = binary.Read(answers, binary.LittleEndian, values)
	return slices.Collect(slices.Chunk(values, max(1, head.Width))), err
}
