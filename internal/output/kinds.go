package output

import (
	"archive/zip"
	"bytes"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/language/cuetree"
	"github.com/lockstep/lockstep/internal/language/cuewrite"
	"github.com/lockstep/lockstep/internal/model/stamp"
)

// The kinds that a file's content shows.
var (
	// Model is a stamped or baked ONNX model whose weights have not changed since.
	Model = Kind{"a model that lockstep stamped", stamp.IsStamped}
	// Stamp is the file beside weights that are not ONNX.
	Stamp = Kind{"a stamp that lockstep wrote", stamp.IsStampFile}
	// WeightsCopy is a copy of such weights. Weights that were stamped where they lay may be the only ones.
	WeightsCopy = Kind{"a copy of weights that lockstep made", stamp.IsCopy}
	// Clip is a resampled clip in either format.
	Clip = Kind{"a clip that lockstep wrote", func(path string) bool {
		return bytes.HasPrefix(readUpTo(path, startSize), []byte("# lockstep clip: ")) || isClipArchive(path)
	}}
)

// startSize holds the mark of any kind.
const startSize = 4096

// readUpTo returns the start of a file, or nothing if it cannot be read.
func readUpTo(path string, limit int64) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, limit))
	return data
}

// Starting is a kind that has its mark near the start of the file.
func Starting(name string, marked func(start []byte) bool) Kind {
	return Kind{name, func(path string) bool { return marked(readUpTo(path, startSize)) }}
}

// Marked is a kind that has a text in its header, which may be long.
func Marked(name, mark string) Kind {
	const longestHeader = 4 << 20
	return Kind{name, func(path string) bool { return bytes.Contains(readUpTo(path, longestHeader), []byte(mark)) }}
}

// Unedited is a CUE file that a command wrote for the user to edit. Once edited, it is the user's.
func Unedited(command string) Kind {
	return Kind{"as lockstep " + command + " wrote it", func(path string) bool {
		return cuewrite.Unedited(command, readUpTo(path, cuetree.MaxFileSize))
	}}
}

// Unmarked returns an output that bears no mark, and so replaces only a file with the same bytes.
func Unmarked(path string, data []byte) File {
	kind := Kind{"what this command would write", func(path string) bool {
		return bytes.Equal(readUpTo(path, int64(len(data))+1), data)
	}}
	return Of(kind, path, data)
}

// Trace is a trace that a command made. A recording of a robot cannot be made again, so no command replaces one.
func Trace(command string) Kind {
	return Kind{"a trace that lockstep " + command + " wrote", func(path string) bool {
		file, err := os.Open(path)
		if err != nil {
			return false
		}
		defer file.Close()
		ticks, err := trace.NewReader(file, path)
		return err == nil && strings.HasPrefix(ticks.Header.Source, "lockstep "+command)
	}}
}

// isClipArchive looks for lockstep's own key, and for the lack of a date, which NumPy always writes.
func isClipArchive(path string) bool {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return false
	}
	defer func() { _ = archive.Close() }()
	return slices.ContainsFunc(archive.File, func(entry *zip.File) bool {
		return entry.Name == "quaternion_order.npy" && entry.Modified.Year() < 1980
	})
}
