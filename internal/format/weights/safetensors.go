package weights

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
)

// MaxHeaderSize limits the list of a safetensors file's tensors.
const MaxHeaderSize = 8 << 20

// Tensor is one tensor of a safetensors file.
type Tensor struct {
	Name, Type string
	Shape      []int64
	// Start and Size place its bytes in the file.
	Start, Size int64
}

// Tensors gives the tensors of a safetensors file in their order there, and its metadata.
func Tensors(file io.ReaderAt) (tensors []Tensor, metadata map[string]string, err error) {
	const lengthBytes, metadataKey = 8, "__metadata__"
	var length int64
	err = binary.Read(io.NewSectionReader(file, 0, lengthBytes), binary.LittleEndian, &length)
	if err != nil || length < 0 || length > MaxHeaderSize {
		return nil, nil, errors.New("its header has no plausible length")
	}
	var header map[string]json.RawMessage
	if err := json.NewDecoder(io.NewSectionReader(file, lengthBytes, length)).Decode(&header); err != nil {
		return nil, nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		if name == metadataKey {
			err = json.Unmarshal(header[name], &metadata)
		} else {
			var tensor Tensor
			tensor, err = parseTensor(name, header[name], lengthBytes+length)
			tensors = append(tensors, tensor)
		}
		if err != nil {
			return nil, nil, fmt.Errorf("%.80q: %w", name, err)
		}
	}
	slices.SortStableFunc(tensors, func(a, b Tensor) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.Size, b.Size))
	})
	return tensors, metadata, nil
}

// parseTensor reads one entry of the header, whose offsets count from dataStart.
func parseTensor(name string, text json.RawMessage, dataStart int64) (Tensor, error) {
	var entry struct {
		Type    string   `json:"dtype"`
		Shape   []int64  `json:"shape"`
		Offsets [2]int64 `json:"data_offsets"`
	}
	err := json.Unmarshal(text, &entry)
	begin, end := entry.Offsets[0], entry.Offsets[1]
	if begin < 0 || end < begin {
		return Tensor{}, errors.New("its offsets are out of order")
	}
	return Tensor{Name: name, Type: entry.Type, Shape: entry.Shape, Start: dataStart + begin, Size: end - begin}, err
}

// GetName returns the tensor's name.
func (t Tensor) GetName() string { return t.Name }

// Digests gives the SHA-256 of each tensor's bytes, by its name.
func (f *File) Digests() (map[string][sha256.Size]byte, error) {
	file, err := os.Open(f.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	digests := map[string][sha256.Size]byte{}
	for _, tensor := range f.Tensors {
		hash := sha256.New()
		if _, err := io.Copy(hash, io.NewSectionReader(file, tensor.Start, tensor.Size)); err != nil {
			return nil, fmt.Errorf("%s: %w", f.Path, err)
		}
		digests[tensor.Name] = [sha256.Size]byte(hash.Sum(nil))
	}
	return digests, nil
}

// floats gives the size of each type, and the bits of the exponent in its last two bytes.
var floats = map[string]struct {
	size     int64
	exponent uint16
}{"F16": {2, 0x7c00}, "BF16": {2, 0x7f80}, "F32": {4, 0x7f80}, "F64": {8, 0x7ff0}}

func (f *File) checkSafetensors(file io.ReaderAt, size int64) (err error) {
	f.Tensors, f.Metadata, err = Tensors(file)
	if err != nil {
		return fmt.Errorf("not a whole safetensors file: %w", err)
	}
	if f.Tensors == nil {
		return errors.New("the file holds no tensor")
	}
	end := f.Tensors[0].Start
	for _, tensor := range f.Tensors {
		if tensor.Start != end || end < 0 || tensor.Size > size-end {
			return fmt.Errorf("not a whole safetensors file: it is cut short or damaged at %.80q", tensor.Name)
		}
		end += tensor.Size
	}
	return nil
}

// NotFinite reads every value, and names the first tensor that holds one which is not finite, or none.
func (f *File) NotFinite() (string, error) {
	file, err := os.Open(f.Path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	reader := bufio.NewReader(nil)
	for _, tensor := range f.Tensors {
		float, isFloat := floats[tensor.Type]
		if !isFloat {
			continue
		}
		reader.Reset(io.NewSectionReader(file, tensor.Start, tensor.Size))
		value := make([]byte, float.size)
		for range tensor.Size / float.size {
			if _, err := io.ReadFull(reader, value); err != nil {
				return "", fmt.Errorf("%s: %w", f.Path, err)
			}
			if binary.LittleEndian.Uint16(value[float.size-2:])&float.exponent == float.exponent {
				return tensor.Name, nil
			}
		}
	}
	return "", nil
}
