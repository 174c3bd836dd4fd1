package gen_test

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/lockstep/lockstep/gen"
)

// Put a program like this one behind a go:generate line, and the package follows its contract.
func ExampleGenerate() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()

	result, err := gen.Generate(gen.Options{
		Contract:  "../examples/balance/contract.cue",
		Dir:       dir,
		Package:   "balance",
		Languages: []string{"cpp"},
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, path := range result.Files {
		fmt.Println(filepath.Base(path))
	}
	// Output:
	// balance.hpp
	// balance.cmake
}

// In a test, Check shows that a checked-in package is up to date.
func ExampleGenerate_check() {
	options := gen.Options{Contract: "../examples/balance/contract.cue", Dir: "../examples/balance/policy", Check: true}
	_, err := gen.Generate(options)
	fmt.Println("stale:", err != nil)

	options.Package = "another_name"
	_, err = gen.Generate(options)
	fmt.Println("stale:", err != nil)
	// Output:
	// stale: false
	// stale: true
}
