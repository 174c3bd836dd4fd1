package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/cmd/internal/adopt/anyfile"
	"github.com/lockstep/lockstep/cmd/internal/inspect/revision"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/language/load"
)

// copies are the revisions that a command has taken files from, each with what goes in front of its paths in a message.
type copies map[*revision.Copy]string

// renamed puts each revision's label in place of its temporary folder.
func (all copies) renamed(text string) string {
	for copied, label := range all {
		text = copied.Rename(text, label)
	}
	return text
}

func (all copies) rename(findings finding.List) {
	for _, f := range findings {
		f.File, f.Message, f.Hint = all.renamed(f.File), all.renamed(f.Message), all.renamed(f.Hint)
		if f.Old != nil {
			f.Old.File = all.renamed(f.Old.File)
		}
	}
}

// finish removes the copies, and takes their paths out of a command's error.
func (all copies) finish(err error) error {
	for copied := range all {
		_ = copied.Close() // a temporary folder that stays is no reason to fail
	}
	if findings, ok := errors.AsType[finding.List](err); ok {
		all.rename(findings)
	} else if err != nil {
		return errors.New(all.renamed(err.Error()))
	}
	return err
}

// at gives a repository's files at a revision.
func (job *diffJob) at(repository revision.Repository, name, label string) (*revision.Copy, error) {
	copied, err := repository.At(name)
	if err == nil {
		job.copies[copied] = label
	}
	return copied, err
}

// sidesInGit gives a file at one revision, and in the working tree or at a second.
func (job *diffJob) sidesInGit(args []string) (older, newer anyfile.Side, err error) {
	from, to, isRange := strings.Cut(job.revisions, "..")
	to, fromMergeBase := strings.CutPrefix(to, ".")
	if len(args) != 1 || from == "" || isRange && to == "" {
		return older, newer, errors.New("usage: lockstep diff --rev REV FILE, with one file, where REV may be A..B or A...B")
	}
	if fromMergeBase {
		if from, err = revision.MergeBase(args[0], from, to); err != nil {
			return older, newer, err
		}
	}
	older, newer = job.sidesOf(args[0], args[0])
	if err := job.moveTo(from, &older); err != nil || !isRange {
		return older, newer, err
	}
	err = job.moveTo(to, &newer)
	return older, newer, err
}

// moveTo puts a side's files, with its deployment file, in place of those that the working tree has.
func (job *diffJob) moveTo(name string, side *anyfile.Side) error {
	repository, _, err := revision.Find(side.Path)
	if err != nil {
		return err
	}
	copied, err := job.at(repository, name, name+":")
	if err != nil {
		return err
	}
	for _, file := range []*string{&side.Path, &side.Deployment, &side.Import.Robot} {
		owner, inside, _ := revision.Find(*file)
		// A file from elsewhere has no revisions here.
		if *file == "" || owner != repository {
			continue
		}
		if *file, err = copied.File(inside); err != nil {
			return err
		}
	}
	return nil
}

// gitDriver never fails on a file, as git would then show no other.
func (job *diffJob) gitDriver(args []string) error {
	const oldFile, oldObject, newFile, newObject, newPath = 1, 2, 4, 5, 7
	if len(args) == 0 {
		return errors.New("--git takes its arguments from git")
	}
	job.say("lockstep diff %s", words.OneLine(args[0]))
	if len(args) < newPath {
		job.say("It is not merged.")
		return nil
	}
	// Git runs a driver in the top folder.
	repository := revision.Repository{Root: "."}
	older := revision.Blob{Path: args[0], Object: args[oldObject]}
	newer := revision.Blob{Path: args[0], Object: args[newObject]}
	if len(args) > newPath {
		newer.Path = args[newPath]
	}
	files := [2]string{args[oldFile], args[newFile]}
	if slices.Contains(files[:], os.DevNull) {
		job.say("It exists on one side only.")
	} else {
		job.text += job.compareBlobs(repository, [2]revision.Blob{older, newer}, files)
	}
	// A comment means nothing to the robot, but may to a reviewer.
	job.text += repository.TextDiff(files[0], files[1])
	return nil
}

// compareBlobs words the change between two, which git has put in files.
func (job *diffJob) compareBlobs(
	repository revision.Repository,
	blobs [2]revision.Blob,
	files [2]string,
) (text string) {
	revisions := repository.Sides(blobs[0], blobs[1])
	var origins []string
	names := map[string]string{}
	for i, label := range []string{"a/", "b/"} {
		name, isFound := revisions[blobs[i]]
		if isFound && !blobs[i].InWorkingTree() {
			if copied, err := job.copyOf(repository, name, label, blobs[i].Path); err == nil {
				files[i] = copied
				origins = append(origins, label+" from "+cmp.Or(name, "the index"))
				continue
			}
		}
		if files[i] != blobs[i].Path {
			names[files[i]] = label + blobs[i].Path
		}
	}
	result, err := job.compare(job.sidesOf(files[0], files[1]))
	if err != nil {
		text = fmt.Sprintf("It cannot be compared:\n%v\n", err)
	} else {
		text = job.render(result)
	}
	for file, name := range names {
		text = strings.ReplaceAll(text, file, name)
	}
	if origins != nil && load.IsCUE(blobs[0].Path) {
		text = "Imports and bases were read for " + strings.Join(origins, ", and for ") + ".\n" + text
	}
	return job.copies.renamed(text)
}

func (job *diffJob) copyOf(repository revision.Repository, name, label, file string) (string, error) {
	copied, err := job.at(repository, name, label)
	if err != nil {
		return "", err
	}
	return copied.File(file)
}
