package main

import (
	"errors"
	"path/filepath"
)

// pathFrom spells the path of a contract as an overlay must, to extend it.
func pathFrom(overlay, contract string) (string, error) {
	base, unknownBase := filepath.Abs(contract)
	dir, unknownDir := filepath.Abs(filepath.Dir(overlay))
	base, err := filepath.Rel(dir, base)
	return filepath.ToSlash(base), errors.Join(unknownBase, unknownDir, err)
}
