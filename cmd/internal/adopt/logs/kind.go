package logs

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// format is a kind of file.
type format int

const (
	unknownFormat format = iota
	traceFormat
	tableFormat
	npzFormat
	bagFormat
)

func formatOf(path string) format {
	if isBagFolder(path) {
		return bagFormat
	}
	switch strings.ToLower(filepath.Ext(path)) {
	case ".jsonl", ".ndjson":
		return traceFormat
	case ".csv", ".tsv":
		return tableFormat
	case ".npz":
		return npzFormat
	case ".bag", ".mcap", ".db3":
		return bagFormat
	}
	return unknownFormat
}

func isBagFolder(path string) bool {
	entries, err := os.ReadDir(path)
	return err == nil && slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		extension := filepath.Ext(strings.TrimSuffix(entry.Name(), ".zstd"))
		return extension == ".db3" || extension == ".mcap"
	})
}

// IsLog reports whether a path is named as a log is, or is the folder of a ROS 2 bag.
func IsLog(path string) bool { return formatOf(path) != unknownFormat }
