//go:build !linux

package kernels

func askForHugePages([]float32) {}
