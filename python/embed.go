// Package python holds the wheel's package, so that the command can run it in a Python that lacks the wheel.
package python

import "embed"

// Files holds the folder lockstep.
//
//go:embed lockstep/*.py
var Files embed.FS
