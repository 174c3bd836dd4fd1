package source

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/lockstep/lockstep/internal/format/weights"
)

// ReadSmallTensors gives the finite float32 tensors of a safetensors file that have at most
// MaxItems values and a wanted name.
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
	const valueBytes = 4
	listed, _, err := weights.Tensors(file)
	if err != nil {
		return nil, err
	}
	tensors := map[string][]float64{}
	for _, entry := range listed {
		name, size := entry.Name, entry.Size
		if !wanted(name) || entry.Type != "F32" || size == 0 || size > valueBytes*MaxItems || len(tensors) == MaxItems {
			continue
		}
		values := make([]float32, size/valueBytes)
		section := io.NewSectionReader(file, entry.Start, size)
		if err := binary.Read(section, binary.LittleEndian, values); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		for _, value := range values {
			if math.IsNaN(float64(value)) || math.IsInf(float64(value), 0) {
				return nil, fmt.Errorf("%s is not finite", name)
			}
			tensors[name] = append(tensors[name], float64(value))
		}
	}
	return tensors, nil
}
