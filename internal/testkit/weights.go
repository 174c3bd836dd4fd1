package testkit

import (
	"archive/zip"
	"encoding/binary"
	"strings"
	"testing"
)

// Safetensors gives a file with some entries in its header.
func Safetensors(entries, data string) string {
	return string(binary.LittleEndian.AppendUint64(nil, uint64(len(entries)+2))) + "{" + entries + "}" + data
}

// Archive gives a zip file, as PyTorch writes one, whose entries are empty.
func Archive(t testing.TB, names ...string) string {
	var file strings.Builder
	archive := zip.NewWriter(&file)
	for _, name := range names {
		_, err := archive.Create(name)
		Must(t, err)
	}
	Must(t, archive.Close())
	return file.String()
}
