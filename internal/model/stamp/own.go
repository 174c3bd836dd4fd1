package stamp

import (
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/weights"
)

// IsStamped reports whether a file is an ONNX model whose stamp vouches for its weights.
func IsStamped(path string) bool {
	model, err := onnxfile.Read(path)
	if err != nil {
		return false
	}
	hash, _ := model.Lookup(WeightsKey)
	return hash == model.WeightsHash()
}

// IsStampFile reports whether a file is the stamp of weights that are not ONNX.
func IsStampFile(path string) bool {
	entries, _ := readEntries(path)
	return entries[WeightsKey] != ""
}

// IsCopy reports whether weights that are not ONNX are an unchanged copy that was made to be stamped.
func IsCopy(path string) bool {
	entries, _ := readEntries(path + BesideSuffix)
	if entries[CopyKey] == "" {
		return false
	}
	file, err := weights.Read(path)
	return err == nil && file.Hash == entries[WeightsKey]
}
