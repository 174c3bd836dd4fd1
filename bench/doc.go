// Package bench measures generated code beside hand-written code, and the commands as contracts grow.
// docs/benchmarks.md gives the commands and the results.
package bench
