// Package schema embeds the CUE packages that contracts import.
package schema

import "embed"

// Files holds a folder under cue for each package.
//
//go:embed cue
var Files embed.FS
