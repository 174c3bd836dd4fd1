package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/contract"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/weights"
	"github.com/lockstep/lockstep/internal/model/stamp"
)

// networkNamedBy gives the name of the network that a file is called after, or "".
func networkNamedBy(path string, networks []string) string {
	stem := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	if slices.Contains(networks, stem) {
		return stem
	}
	return ""
}

// splitArgument reads NETWORK=FILE. The name is empty for a bare file, which may have that sign in its own name.
func splitArgument(argument string, networks []string) (name, path string) {
	name, path, isPair := strings.Cut(argument, "=")
	_, err := os.Stat(argument)
	if !isPair || err == nil && !slices.Contains(networks, name) {
		return "", argument
	}
	return name, path
}

// bindFiles gives each network's file, by its name. It gives nil if the one argument is to be the whole model.
// The order of the arguments never counts: two networks may have the same shapes.
func bindFiles(arguments, networks []string) (map[string]string, error) {
	if len(networks) == 0 && len(arguments) > 1 {
		return nil, errors.New("the contract has one network, so give one model. " +
			"To join several, state them under networks")
	}
	name, path := splitArgument(arguments[0], networks)
	if len(networks) == 0 || len(arguments) == 1 && name == "" && isWholeModel(path, networks) {
		return nil, nil
	}
	files := map[string]string{}
	for _, argument := range arguments {
		name, path := splitArgument(argument, networks)
		if name == "" {
			name = networkNamedBy(path, networks)
		}
		switch {
		case name == "":
			return nil, fmt.Errorf("which network is %s? Write %s", path, stamp.JoinArguments(networks))
		case !slices.Contains(networks, name):
			return nil, fmt.Errorf("the contract has no network %q: %s", name, finding.Suggest(name, networks))
		case path == "":
			return nil, fmt.Errorf("%s= names no file", name)
		case files[name] != "":
			return nil, fmt.Errorf("the network %s is given twice, as %s and as %s", name, files[name], path)
		case weights.Matches(path):
			return nil, fmt.Errorf("only ONNX files can be joined, and %s is not one: "+
				"export it to ONNX, or stamp each such file on its own", path)
		}
		files[name] = path
	}
	missing := slices.DeleteFunc(slices.Clone(networks), func(name string) bool { return files[name] != "" })
	if len(missing) > 0 {
		return nil, fmt.Errorf("each of the contract's networks needs its file: add %s", stamp.JoinArguments(missing))
	}
	return files, nil
}

// isWholeModel tells a joined model from one network's file, even if it is called after a network.
func isWholeModel(path string, networks []string) bool {
	if networkNamedBy(path, networks) == "" || weights.Matches(path) {
		return true
	}
	model, err := onnxfile.Read(path)
	return err != nil || model.IsJoined()
}

// join stamps the networks' files as one model.
func (job *modelJob) join() (stamp.Stamped, error) {
	models := map[string]*onnxfile.Model{}
	for _, network := range job.Contract.Networks {
		model, err := onnxfile.Read(job.files[network.Name])
		if err != nil {
			return stamp.Stamped{}, err
		}
		models[network.Name] = model
	}
	job.notes = job.doubts(models)
	return stamp.Join(job.Controller, models, job.options)
}

// doubts lists the signs of a mix-up that no shape can show.
func (job *modelJob) doubts(models map[string]*onnxfile.Model) (notes []string) {
	networks := contract.Names(job.Contract.Networks)
	firstWith := map[string]string{}
	for _, name := range networks {
		namesake := networkNamedBy(job.files[name], networks)
		if namesake != "" && namesake != name {
			notes = append(notes, fmt.Sprintf("%s became the network %s, and not %s", job.files[name], name, namesake))
		}
		hash := models[name].WeightsHash()
		if firstWith[hash] != "" {
			notes = append(notes, fmt.Sprintf("%s and %s have the same weights", firstWith[hash], name))
		} else {
			firstWith[hash] = name
		}
	}
	return notes
}
