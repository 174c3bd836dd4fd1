package importer

import (
	"errors"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/language/load"
)

// Check is told where the result has been written. It gives the holes that file's name.
// A contract without holes is loaded, and what is wrong with it comes back as findings.
func (r *Result) Check(path string) (finding.List, error) {
	for _, hole := range r.Holes {
		hole.File = path
	}
	if r.IsRobot || r.Holes != nil {
		return nil, nil
	}
	_, err := load.Contract(path, "")
	if findings, invalid := errors.AsType[finding.List](err); invalid {
		return findings, nil
	}
	return nil, err
}
