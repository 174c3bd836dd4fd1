// Package revision copies a file out of a git repository as it was at some revision, with the files that it needs.
package revision

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/base/scratch"
	"github.com/lockstep/lockstep/internal/base/tool"
	"github.com/lockstep/lockstep/internal/format/onnxfile"
	"github.com/lockstep/lockstep/internal/format/weights"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/model/stamp"
)

// Index stands for what is staged, in place of a revision.
const Index = ""

// Repository is the top folder of a working tree.
type Repository struct{ Root string }

// Find returns the repository that a file is in, and its path there. The file need not exist.
func Find(file string) (_ Repository, inside string, _ error) {
	dir, rest := filepath.Dir(file), filepath.Base(file)
	for !isFolder(dir) && dir != filepath.Dir(dir) {
		dir, rest = filepath.Dir(dir), path.Join(filepath.Base(dir), rest)
	}
	lines, err := Repository{dir}.git(nil, "rev-parse", "--show-toplevel", "--show-prefix")
	if err != nil {
		return Repository{}, "", fmt.Errorf("%s is in no git repository: %w", file, err)
	}
	root, prefix, _ := strings.Cut(lines, "\n")
	return Repository{root}, prefix + rest, nil
}

// MergeBase gives the last commit that two revisions of a file's repository share.
func MergeBase(file, a, b string) (string, error) {
	repository, _, err := Find(file)
	if err != nil {
		return "", err
	}
	commit, err := repository.git(nil, "merge-base", "--end-of-options", a, b)
	if err != nil {
		return "", err
	}
	return repository.git(nil, "rev-parse", "--short", commit)
}

func isFolder(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && info.IsDir()
}

// git runs a command, after prepare has changed it unless that is nil, and returns its output without the last newline.
func (r Repository) git(prepare func(*exec.Cmd), args ...string) (string, error) {
	program, err := tool.Find("git", "git")
	if err != nil {
		return "", err
	}
	var stderr bytes.Buffer
	command := exec.Command(program, append([]string{"--literal-pathspecs"}, args...)...)
	command.Dir, command.Stderr = r.Root, &stderr
	if prepare != nil {
		prepare(command)
	}
	output, err := command.Output()
	if err != nil {
		return "", errors.New(cmp.Or(strings.TrimSpace(stderr.String()), "git "+args[0]+": "+err.Error()))
	}
	return strings.TrimSuffix(string(output), "\n"), nil
}

// Copy is a temporary folder with some files of one revision.
type Copy struct {
	repository    Repository
	revision, dir string
	// modes gives git's mode of each of the revision's files, and objects its object.
	modes, objects map[string]string
	// tree is where the copies lie.
	tree   string
	copied map[string]bool
}

// The modes that git gives a symbolic link and a submodule.
const (
	linkMode      = "120000"
	submoduleMode = "160000"
)

// At prepares to copy the files of a revision, or of the Index. The caller must Close the result.
func (r Repository) At(revision string) (*Copy, error) {
	dir, err := scratch.Dir()
	if err != nil {
		return nil, err
	}
	c := &Copy{repository: r, revision: revision, dir: dir, tree: filepath.Join(dir, "tree")}
	if err := c.list(); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// Close removes the copies.
func (c *Copy) Close() error { return scratch.Remove(c.dir) }

// useIndex has a command work on an index of the revision, and so leave the user's alone.
func (c *Copy) useIndex(command *exec.Cmd) {
	if c.revision != Index {
		command.Env = append(command.Environ(), "GIT_INDEX_FILE="+filepath.Join(c.dir, "index"))
	}
}

func (c *Copy) list() error {
	if c.revision != Index {
		commit, err := c.repository.git(nil, "rev-parse", "--verify", "--quiet", "--end-of-options", c.revision+"^{commit}")
		if err != nil {
			return fmt.Errorf("git knows no revision %q here. A shallow clone, as in CI, may have to fetch it", c.revision)
		}
		if _, err := c.repository.git(c.useIndex, "-c", "core.sparseCheckout=false", "read-tree", commit); err != nil {
			return err
		}
	}
	entries, err := c.repository.git(c.useIndex, "ls-files", "--stage", "-z")
	c.modes, c.objects, c.copied = map[string]string{}, map[string]string{}, map[string]bool{}
	for entry := range strings.SplitSeq(entries, "\x00") {
		facts, name, _ := strings.Cut(entry, "\t")
		if fields := strings.Fields(facts); len(fields) > 1 {
			c.modes[name], c.objects[name] = fields[0], fields[1]
		}
	}
	return err
}

// File copies a file with those that it may need, and returns the path of the copy.
func (c *Copy) File(name string) (string, error) {
	// Links are small, and any folder on the way may be one.
	if err := c.copyAll(func(other string) bool { return c.modes[other] == linkMode }); err != nil {
		return "", err
	}
	target := c.followLinks(name)
	if err := c.copyAll(neededBy(target)); err != nil {
		return "", err
	}
	copied := filepath.Join(c.tree, name)
	if _, err := os.Stat(copied); err != nil {
		return "", fmt.Errorf("%s has no file %s", cmp.Or(c.revision, "the index"), name)
	}
	if !load.IsONNX(name) {
		return copied, nil
	}
	isData := map[string]bool{}
	for _, location := range onnxfile.DataLocations(copied) {
		isData[path.Join(path.Dir(target), location)] = true
	}
	return copied, c.copyAll(func(other string) bool { return isData[other] })
}

// followLinks gives the file that a link leads to, within the repository.
func (c *Copy) followLinks(name string) string {
	const mostLinks = 16
	for range mostLinks {
		target, err := os.Readlink(filepath.Join(c.tree, name))
		if err != nil {
			break
		}
		name = path.Join(path.Dir(name), filepath.ToSlash(target))
	}
	return name
}

// configExtensions are those of the files that import reads as text.
var configExtensions = []string{".yaml", ".yml", ".json", ".urdf", ".xml", ".mjcf"}

// neededBy tells which files one may refer to. A repository may hold many models, so they are not all copied.
func neededBy(name string) func(other string) bool {
	switch {
	case load.IsCUE(name):
		return load.IsCUE
	case load.IsONNX(name) || weights.Matches(name):
		return func(other string) bool { return other == name || other == name+stamp.BesideSuffix }
	}
	// A config may have its statistics or its models beside it.
	return func(other string) bool {
		isText := slices.Contains(configExtensions, strings.ToLower(path.Ext(other)))
		return isText || path.Dir(other) == path.Dir(name)
	}
}

// copyAll copies the wanted files, also from submodules. Git applies its filters, such as that of LFS.
func (c *Copy) copyAll(wanted func(name string) bool) error {
	var names []string
	for name, mode := range c.modes {
		if mode == submoduleMode {
			c.copySubmodule(name, wanted)
		} else if wanted(name) && !c.copied[name] {
			names = append(names, name)
			c.copied[name] = true
		}
	}
	if names == nil {
		return nil
	}
	withNames := func(command *exec.Cmd) {
		c.useIndex(command)
		command.Stdin = strings.NewReader(strings.Join(names, "\x00"))
	}
	prefix := "--prefix=" + c.tree + string(filepath.Separator)
	_, err := c.repository.git(withNames, "checkout-index", "--force", "-z", "--stdin", prefix)
	return err
}

// copySubmodule passes over one that is not checked out. A file that needs it then says what it lacks.
func (c *Copy) copySubmodule(name string, wanted func(name string) bool) {
	inner, err := Repository{filepath.Join(c.repository.Root, name)}.At(c.objects[name])
	if err != nil {
		return
	}
	inner.tree = filepath.Join(c.tree, name)
	_ = inner.copyAll(func(other string) bool { return wanted(path.Join(name, other)) })
	_ = inner.Close()
}

// Rename puts a label in place of the temporary folder, wherever a text has the path of a copy.
func (c *Copy) Rename(text, label string) string {
	return strings.ReplaceAll(text, c.tree+string(filepath.Separator), label)
}
