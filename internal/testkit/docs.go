package testkit

import (
	"regexp"
	"testing"
)

// Step matches a block of a page under a comment that says what to do with it: run, output, a language or a file's
// name.
var Step = regexp.MustCompile("(?s)<!-- (\\S+) -->\n```\\w*\n(.*?)```")

// Blocks joins the blocks of a page that have a mark.
func Blocks(t testing.TB, page, mark string) (code string) {
	for _, match := range Step.FindAllStringSubmatch(ReadFile(t, page), -1) {
		if match[1] == mark {
			code += match[2]
		}
	}
	return code
}
