package source

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
)

// ReadSmallTensors gives the finite float32 tensors of a safetensors file that have at most MaxItems values and a wanted name.
func ReadSmallTensors(path string, wanted func(name string) bool) (map[string][]float64, error) {
	if err := CheckSize(path, math.MaxInt64); err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	tensors, err := smallTensors(file, wanted)
	if err != nil {
		return nil, fmt.Errorf("%s is not a whole safetensors file: %w", path, err)
	}
	return tensors, nil
}

func smallTensors(file io.ReaderAt, wanted func(name string) bool) (map[string][]float64, error) {
	const lengthBytes, valueBytes = 8, 4
	var length int64
	var header map[string]struct {
		Type    string   `json:"dtype"`
		Offsets [2]int64 `json:"data_offsets"`
	}
	if err := binary.Read(io.NewSectionReader(file, 0, lengthBytes), binary.LittleEndian, &length); err != nil || length < 0 || length > MaxTextSize {
		return nil, errors.Join(err, errors.New("its header has no plausible length"))
	} else if err := json.NewDecoder(io.NewSectionReader(file, lengthBytes, length)).Decode(&header); err != nil {
		return nil, err
	}
	tensors := map[string][]float64{}
	for name, entry := range header {
		size := entry.Offsets[1] - entry.Offsets[0]
		if !wanted(name) || entry.Type != "F32" || size <= 0 || size > valueBytes*MaxItems || len(tensors) == MaxItems {
			continue
		}
		values := make([]float32, size/valueBytes)
		if err := binary.Read(io.NewSectionReader(file, lengthBytes+length+entry.Offsets[0], size), binary.LittleEndian, values); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		} else if slices.ContainsFunc(values, func(v float32) bool { return v-v != 0 }) {
			return nil, fmt.Errorf("%s is not finite", name)
		}
		for _, value := range values {
			tensors[name] = append(tensors[name], float64(value))
		}
	}
	return tensors, nil
}
