// Package schema embeds the CUE packages that contracts import.
package schema

import "embed"

// Files holds cue/schema, cue/standard and cue/term.
//
//go:embed cue
var Files embed.FS
