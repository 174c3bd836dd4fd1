// Package examples holds the tests of the examples that are not in Go.
package examples
