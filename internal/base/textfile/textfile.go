// Package textfile reads text however an editor or a shell has saved it.
package textfile

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader drops a byte order mark, and converts the text to UTF-8 if the mark says UTF-16, as PowerShell writes.
// Text without a mark passes unchanged.
func NewReader(source io.Reader) io.Reader {
	return transform.NewReader(source, unicode.BOMOverride(transform.Nop))
}
