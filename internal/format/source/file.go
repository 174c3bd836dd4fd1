// Package source reads other projects' YAML and XML, within limits, as values that know their place.
// An accessor that meets a mistake records it and returns a harmless value, so a format asks for Err once, at its end.
package source

import (
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"

	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/textfile"
)

// Limits on a file, together with what it includes or repeats by alias.
const (
	MaxTextSize = 8 << 20
	MaxValues   = 200_000
	MaxDepth    = 200
	// MaxItems limits one list or mapping that a format reads.
	MaxItems = 4096
)

// CheckSize refuses anything but a plain file of at most limit bytes, without reading it.
func CheckSize(path string, limit int64) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a plain file", path)
	case info.Size() > limit:
		return finding.New(finding.TooLarge, "", "a file of this kind may have at most %d MiB", limit>>20).
			At(finding.Position{File: path}).Err()
	}
	return nil
}

func readText(path string) ([]byte, error) {
	if err := CheckSize(path, MaxTextSize); err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(textfile.NewReader(file))
}

// document is what the values of one file share.
type document struct {
	mistake       *finding.Finding
	values, bytes int
}

// Place is where a value was written.
type Place struct {
	Position finding.Position
	Path     string
	document *document
}

// Fail records a mistake here, unless the file has one already.
func (p Place) Fail(format string, args ...any) { p.fail(finding.Invalid, format, args...) }

func (p Place) fail(kind finding.Kind, format string, args ...any) {
	if p.document.mistake == nil {
		p.document.mistake = finding.New(kind, p.Path, format, args...).At(p.Position)
	}
}

// Err returns the file's first mistake.
func (p Place) Err() error { return p.document.mistake.Err() }

// admit counts one more value, and reports whether reading may go on.
func (p Place) admit(depth, size int) bool {
	p.document.values++
	p.document.bytes += size
	if depth > MaxDepth || p.document.values > MaxValues || p.document.bytes > MaxTextSize {
		p.Path = ""
		const limits = "with aliases and includes written out, a file may nest %d deep, and hold %d values and %d MiB"
		p.fail(finding.TooLarge, limits, MaxDepth, MaxValues, MaxTextSize>>20)
	}
	return p.document.mistake == nil
}

func (p Place) number(text string) float64 {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || !(math.Abs(value) <= math.MaxFloat32) {
		p.Fail("must be a finite number, not %.40q", text)
		return 0
	}
	return value
}

// bound reads one end of a range: a number, or an infinity as Python, C or YAML writes it.
func (p Place) bound(text string) float64 {
	value, err := strconv.ParseFloat(strings.Replace(strings.ToLower(text), ".inf", "inf", 1), 64)
	if err != nil || math.IsNaN(value) {
		p.Fail("must be a number, not %.40q", text)
		return 0
	}
	return value
}

// Far stands in for an infinite end of a range, as a contract's numbers are finite.
const Far = 1e9

// Bounded brings the ends of a range within Far, and reports whether either of them limits anything.
// Simulators write an end that is open as an infinity, or as the largest float32.
func Bounded(ends [2]float64) (finite [2]float64, limited bool) {
	return [2]float64{max(ends[0], -Far), min(ends[1], Far)}, ends[0] > -Far || ends[1] < Far
}
