// Package backend has no code of its own. Its folders translate the IR for each language, and run what they generate.
// Its tests hold all of them to the same results.
package backend
