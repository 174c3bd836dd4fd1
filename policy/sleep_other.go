//go:build !linux

package policy

import "time"

func sleep(length time.Duration) { time.Sleep(length) }
