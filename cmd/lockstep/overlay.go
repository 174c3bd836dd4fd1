package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/lockstep/lockstep/internal/importer/draft"
)

// checkUnedited refuses to replace a file that somebody has written or changed.
func checkUnedited(command, path string) error {
	if old, err := os.ReadFile(path); err == nil && !draft.Unedited(command, old) {
		return fmt.Errorf("%s exists and is not as %s wrote it, so it is left as it is", path, command)
	}
	return nil
}

// pathFrom spells the path of a contract as an overlay must, to extend it.
func pathFrom(overlay, contract string) (string, error) {
	base, unknownBase := filepath.Abs(contract)
	dir, unknownDir := filepath.Abs(filepath.Dir(overlay))
	base, err := filepath.Rel(dir, base)
	return filepath.ToSlash(base), errors.Join(unknownBase, unknownDir, err)
}
