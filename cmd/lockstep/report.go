package main

import (
	"math"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/cmd/internal/verify/report"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/output"
)

func (a *app) reportCommand() *cobra.Command {
	var out string
	command := &cobra.Command{
		Use:     "report CONTRACT TRACE...",
		Short:   "Say how runs went: timing, saturation, smoothness and tracking",
		Example: "  lockstep report walk.cue run.jsonl -o report.html",
		Args:    argumentCount(2, math.MaxInt),
	}
	a.onContract(command, func(_ *cobra.Command, loaded *load.Loaded, paths []string) error {
		return a.report(command, loaded, paths, out)
	})
	a.logFlags(command)
	a.outputFlag(command, &out, "also write this HTML `file`, with plots")
	return command
}

func (a *app) report(command *cobra.Command, loaded *load.Loaded, paths []string, out string) error {
	writer := a.writer(loaded, paths...)
	kind := output.Starting("a report that lockstep wrote", report.IsPage)
	if err := writer.Check(kind, out); err != nil {
		return err
	}
	r := report.New(loaded.Contract)
	for _, path := range paths {
		if err := a.readTrace(command, loaded.Contract, path, r.Add); err != nil {
			return err
		}
	}
	if out != "" {
		page, err := r.Page()
		if err != nil {
			return err
		}
		if err := writer.Write(output.Of(kind, out, page)); err != nil {
			return err
		}
	}
	a.result = r
	a.sayReport(r)
	if out != "" {
		a.say("wrote %s", out)
	}
	return nil
}

func (a *app) sayReport(r *report.Report) {
	row := func(cells []string) string { return strings.Join(lists.Map(cells, words.OneLine), "\t") }
	for _, table := range r.Tables() {
		heading := row(append([]string{table.Title}, table.Names...))
		a.table(append([]string{heading}, lists.Map(table.Rows, row)...)...)
		a.say("")
	}
	for _, remark := range r.Remarks() {
		a.say("%s", words.OneLine(remark))
	}
}
