// Package contracts embeds the ready contracts and the robots that they share.
package contracts

import "embed"

// Files holds NAME.cue and robot/NAME/.
//
//go:embed *.cue robot
var Files embed.FS
