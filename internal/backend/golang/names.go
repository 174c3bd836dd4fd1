package golang

import (
	"go/token"
	"go/types"
	"regexp"
	"strings"

	"github.com/lockstep/lockstep/internal/backend/loops"
	"github.com/lockstep/lockstep/internal/base/words"
)

// buildConstraint matches the one directive that may follow a space, and that gofmt would move to the top of the file.
var buildConstraint = regexp.MustCompile(`^(\s*\+)build`)

func unexported(text string) string {
	name := words.Camel(text)
	return strings.ToLower(name[:1]) + name[1:]
}

// networkID names the constant of a network.
func networkID(name string) string { return words.Camel(name) + "Network" }

// privateNames are the fields and methods that the templates give a controller.
var privateNames = []string{"bound", "order", "blame", "runIfNeeded"}

// templateNames are the unexported and imported names in templates/go.
const templateNames = `allFinite bind binary bufio clipColumns clipSteps clipTitle crypto csv culprit errors fmt hex
	io maps math metadata needed newController noJoint placesOf rand readField sha256 sincos slices strconv strings sum
	time`

// reservedNames lists what a table or a local variable may not be called.
func reservedNames() []string {
	names := append(types.Universe.Names(), strings.Fields(templateNames+" c init main")...)
	for keyword := token.BREAK; keyword <= token.VAR; keyword++ {
		names = append(names, keyword.String())
	}
	for _, name := range functions {
		names = append(names, name)
	}
	return append(names, loops.LoopVars()...)
}
