package onnxfile

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"google.golang.org/protobuf/proto"

	"github.com/lockstep/lockstep/internal/format/onnxfile/onnxpb"
)

// external is the data_location of a tensor whose values are in another file.
const external = 1

// Field numbers of a tensor.
const (
	rawDataField      = 9
	externalDataField = 13
	dataLocationField = 14
)

// ElementBits gives the size of each element type that has one, by its number.
var ElementBits = []int64{0, 32, 8, 8, 16, 16, 32, 64, 0, 8, 16, 64, 32, 64, 64, 128, 16, 8, 8, 8, 8, 4, 4, 4, 8, 2, 2}

// extent is where a tensor's values lie.
type extent struct {
	path           string
	offset, length int64
}

// DataFiles lists the files that hold a model's external data. A file that is no whole model has none.
func DataFiles(path string) []string {
	data, err := readFile(path, MaxSize)
	if err != nil {
		return nil
	}
	extents, _ := findExtents(data, path)
	var paths []string
	for _, e := range extents {
		paths = append(paths, e.path)
	}
	return slices.Compact(paths)
}

// DataLocations lists where a model says that its external data is, relative to its folder. The files need not exist.
func DataLocations(path string) (locations []string) {
	data, _ := readFile(path, MaxSize) // a file that is no model has none
	_, _ = editExternal(data, func(tensor *onnxpb.Tensor, _ []byte) ([]piece, error) {
		for _, entry := range tensor.ExternalData {
			if entry.GetKey() == "location" {
				locations = append(locations, entry.GetValue())
			}
		}
		return nil, nil
	})
	return slices.Compact(locations)
}

// findExtents checks where the external tensors lie, in the order of the file. It reads none of them.
func findExtents(data []byte, modelPath string) ([]extent, error) {
	var extents []extent
	_, err := editExternal(data, func(tensor *onnxpb.Tensor, _ []byte) ([]piece, error) {
		e, err := locate(tensor, modelPath)
		if err != nil {
			return nil, fmt.Errorf("the weights %.80q %w", tensor.GetName(), err)
		}
		extents = append(extents, e)
		return nil, nil
	})
	return extents, err
}

// inline returns a model's file with its external data inside. Every other byte stays as it is, but for lengths.
func inline(data []byte, modelPath string, limit int64) ([]byte, error) {
	extents, err := findExtents(data, modelPath)
	if err != nil || extents == nil {
		return data, err
	}
	size := int64(len(data))
	for _, e := range extents {
		size += e.length
		if size > MaxSize {
			return nil, errTooLarge
		}
	}
	if size > limit {
		return nil, fmt.Errorf("with its external data the model has %d bytes, and the limit is %d", size, limit)
	}
	pieces, _ := editExternal(data, func(_ *onnxpb.Tensor, encoded []byte) ([]piece, error) {
		values := extents[0]
		extents = extents[1:]
		return withValues(encoded, values), nil
	})
	return assemble(pieces)
}

var errTooLarge = errors.New("the model would have 2 GiB or more as one file, which is past protobuf's limit")

// locate gives errors that follow the tensor's name.
func locate(tensor *onnxpb.Tensor, modelPath string) (extent, error) {
	stated := map[string]string{}
	for _, entry := range tensor.ExternalData {
		stated[entry.GetKey()] = entry.GetValue()
	}
	location := stated["location"]
	path, size, err := dataFile(modelPath, location)
	if err != nil {
		return extent{}, fmt.Errorf("are in %.200q, %w", location, err)
	}
	counts := map[string]int64{}
	for _, key := range []string{"offset", "length"} {
		if text, ok := stated[key]; ok {
			count, err := strconv.ParseUint(text, 10, 62)
			if err != nil {
				return extent{}, fmt.Errorf("have the %s %.40q, which is not a count of bytes", key, text)
			}
			counts[key] = int64(count)
		}
	}
	e := extent{path, counts["offset"], counts["length"]}
	needed, known := byteCount(tensor)
	switch {
	case known && e.length != 0 && e.length != needed:
		return e, fmt.Errorf("have a length of %d bytes, but their shape and type take %d", e.length, needed)
	case known:
		e.length = needed
	case e.length == 0:
		e.length = max(0, size-e.offset)
	}
	if e.offset+e.length > size {
		return e, fmt.Errorf("end at byte %d of %.200q, which has %d: it is cut short, or of another export",
			e.offset+e.length, location, size)
	}
	return e, nil
}

func byteCount(tensor *onnxpb.Tensor) (count int64, known bool) {
	kind := int(tensor.GetDataType())
	if kind < 0 || kind >= len(ElementBits) || ElementBits[kind] == 0 {
		return 0, false
	}
	const huge = 1 << 60
	bits := float64(ElementBits[kind])
	for _, extent := range tensor.Dims {
		bits = min(bits*float64(max(0, extent)), huge)
	}
	return int64(math.Ceil(bits / 8)), true
}

// dataFile finds a plain file in the model's own folder, or below it. A model that is a link has two: that of the
// file, and then that of the link, as caches link a model and its data alike.
func dataFile(modelPath, location string) (path string, size int64, err error) {
	outside := errors.New("which is outside the model's own folder: put the data beside the model")
	if !filepath.IsLocal(location) {
		return "", 0, outside
	}
	model, err := realPath(modelPath)
	if err != nil {
		return "", 0, err
	}
	linkFolder, _ := filepath.Split(modelPath)
	linkFolder, err = realPath(linkFolder + ".")
	if err != nil {
		return "", 0, err
	}
	path, err = realPath(filepath.Join(filepath.Dir(model), location))
	if errors.Is(err, fs.ErrNotExist) {
		path, err = realPath(filepath.Join(linkFolder, location))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return "", 0, errors.New("which is missing: copy it with the model, under that name")
	} else if err != nil {
		return "", 0, fmt.Errorf("which cannot be opened: %w", err)
	}
	if !isWithin(filepath.Dir(model), path) && !isWithin(linkFolder, path) {
		return "", 0, outside
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return "", 0, errors.New("which is not a plain file")
	}
	return path, info.Size(), nil
}

// realPath is absolute, and passes through no link.
func realPath(path string) (string, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil || filepath.IsAbs(path) {
		return path, err
	}
	here, err := os.Getwd()
	if err == nil {
		here, err = filepath.EvalSymlinks(here)
	}
	return filepath.Join(here, path), err
}

func isWithin(folder, path string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}

func (e extent) readInto(buffer []byte) error {
	if e.length == 0 {
		return nil
	}
	file, err := os.Open(e.path)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.ReadAt(buffer[:e.length], e.offset); err != nil {
		return fmt.Errorf("cannot read %s: %w", e.path, err)
	}
	return nil
}

// withValues encodes a tensor as protobuf would if it had never been external, with its fields in the order of their
// numbers. A stamped model whose weights were moved out therefore has its hash again.
func withValues(tensor []byte, values extent) []piece {
	var before, after []byte
	for number, field := range fields(tensor) {
		switch {
		case number < rawDataField:
			before = append(before, field...)
		case number != rawDataField && number != externalDataField && number != dataLocationField:
			after = append(after, field...)
		}
	}
	return slices.Concat([]piece{{data: before}}, asField(rawDataField, piece{from: values}), []piece{{data: after}})
}

// editExternal has a function replace the encoding of each external tensor, or keep it by returning nil.
// It returns nil if all were kept.
func editExternal(model []byte, edit func(tensor *onnxpb.Tensor, encoded []byte) ([]piece, error)) ([]piece, error) {
	return editTensors(model, modelType, maxNesting, func(encoded []byte) ([]piece, error) {
		// Only the description is decoded, as the values of a tensor that is inside may be large.
		var description []byte
		for number, field := range fields(encoded) {
			if number != rawDataField {
				description = append(description, field...)
			}
		}
		var tensor onnxpb.Tensor
		if proto.Unmarshal(description, &tensor) != nil || tensor.GetDataLocation() != external {
			return nil, nil
		}
		return edit(&tensor, encoded)
	})
}
