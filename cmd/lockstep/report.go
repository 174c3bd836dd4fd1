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
	var command *cobra.Command
	var out string
	command = a.contractCommand("report CONTRACT TRACE...", "Say how runs went: timing, saturation, smoothness and tracking", 2, func(loaded *load.Loaded, paths []string) error {
		writer, kind := a.writer(loaded, paths...), output.Starting("a report that lockstep wrote", report.IsPage)
		if err := writer.Check(kind, out); err != nil {
			return err
		}
		r := report.New(loaded.Contract)
		for _, path := range paths {
			if err := readTrace(command, path, r.Add); err != nil {
				return err
			}
		}
		if out != "" {
			page, err := r.Page()
			if err == nil {
				err = writer.Write(output.Of(kind, out, page))
			}
			if err != nil {
				return err
			}
		}
		a.result = r
		if a.sayReport(r); out != "" {
			a.say("wrote %s", out)
		}
		return nil
	})
	command.Args = argumentCount(2, math.MaxInt)
	a.outputFlag(command, &out, "also write this HTML `file`, with plots")
	return command
}

func (a *app) sayReport(r *report.Report) {
	for _, table := range r.Tables() {
		rows := append([][]string{append([]string{table.Title}, table.Names...)}, table.Rows...)
		a.table(lists.Map(rows, func(cells []string) string { return strings.Join(lists.Map(cells, words.OneLine), "\t") })...)
		a.say("")
	}
	for _, remark := range r.Remarks() {
		a.say("%s", words.OneLine(remark))
	}
}
