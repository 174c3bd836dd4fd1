package testkit

import (
	"os"
	"regexp"
	"testing"

	"github.com/lockstep/lockstep/internal/base/tool"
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

// GitEnvironment lets git commit, whatever the machine's settings.
var GitEnvironment = []string{
	"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
	"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com",
	"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
}

// NeedGit ends a test on a machine without git.
func NeedGit(t testing.TB) {
	t.Helper()
	_, err := tool.Find("git", "git")
	SkipForWantOfTool(t, err)
}
