package revision

import (
	"os/exec"
	"slices"
	"strings"
)

// Blob is one side of what git gives a diff driver: a path in the repository, and the object that it has there.
type Blob struct{ Path, Object string }

// InWorkingTree reports whether git has not stored the content yet.
func (b Blob) InWorkingTree() bool { return strings.Trim(b.Object, "0") == "" }

// edit is a commit that changed a file.
type edit struct{ commit, parent, before, after string }

// Sides finds the revisions that two blobs are from, which git does not tell a driver. Where many have a blob, it
// takes those around the commit that made the change. A side is missing from the result if no revision has it.
func (r Repository) Sides(older, newer Blob) map[Blob]string {
	has := func(revision string, blob Blob) bool {
		object, err := r.git(nil, "rev-parse", "--verify", "--quiet", revision+":./"+blob.Path)
		return err == nil && object == blob.Object
	}
	switch {
	case newer.InWorkingTree() && has(Index, older):
		return map[Blob]string{older: Index}
	case has("HEAD", older) && has(Index, newer):
		return map[Blob]string{older: "HEAD", newer: Index}
	}
	edits := r.edits(older.Path, newer.Path)
	isThisChange := func(e edit) bool { return e.before == older.Object && e.after == newer.Object }
	if at := slices.IndexFunc(edits, isThisChange); at >= 0 {
		return map[Blob]string{older: edits[at].parent, newer: edits[at].commit}
	}
	found := map[Blob]string{}
	for _, blob := range []Blob{older, newer} {
		// The newest revision that has a blob is the one before the last edit that replaced it.
		candidates := []string{"HEAD"}
		for _, e := range edits {
			if e.before == blob.Object {
				candidates = append(candidates, e.parent)
			} else if e.after == blob.Object {
				candidates = append(candidates, e.commit)
			}
		}
		if at := slices.IndexFunc(candidates, func(revision string) bool { return has(revision, blob) }); at >= 0 {
			found[blob] = candidates[at]
		}
	}
	return found
}

// edits lists those of some paths on all branches, the newest first.
func (r Repository) edits(paths ...string) (edits []edit) {
	log, _ := r.git(nil, append([]string{"log", "--all", "--raw", "--no-abbrev", "--no-renames", "--no-show-signature",
		"--diff-merges=first-parent", "--format=%h %p", "--"}, paths...)...)
	var commit edit
	for line := range strings.Lines(log) {
		// A commit is its name and its parents. A change is two modes, two objects, a status and the path.
		switch fields := strings.Fields(line); {
		case strings.HasPrefix(line, ":") && len(fields) > 3:
			commit.before, commit.after = fields[2], fields[3]
			edits = append(edits, commit)
		case len(fields) > 0:
			commit = edit{commit: fields[0], parent: fields[min(1, len(fields)-1)]}
		}
	}
	return edits
}

// TextDiff gives git's usual lines for two files, without its header.
func (r Repository) TextDiff(older, newer string) string {
	var output strings.Builder
	// Git exits with 1 if the files differ, so the output is taken whatever its status.
	command := exec.Command("git", "diff", "--no-index", "--no-ext-diff", "--no-color", "--", older, newer)
	command.Dir, command.Stdout = r.Root, &output
	_ = command.Run()
	if _, hunks, isText := strings.Cut(output.String(), "\n@@"); isText {
		return "@@" + hunks
	}
	return ""
}
