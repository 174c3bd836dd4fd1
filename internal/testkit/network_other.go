//go:build !linux

package testkit

import "testing"

// Isolated skips the test, as only Linux has network namespaces.
func Isolated(t *testing.T) bool {
	Missing(t, "needs a network namespace")
	return false
}
