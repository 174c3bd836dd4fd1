package main

import (
	"fmt"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/gen"
	"github.com/lockstep/lockstep/internal/load"
	"github.com/lockstep/lockstep/internal/report"
)

func (a *app) reportCommand() *cobra.Command {
	var command *cobra.Command
	var out string
	command = a.contractCommand("report CONTRACT TRACE...", "Say how runs went: timing, saturation, smoothness and tracking", 2, func(loaded *load.Loaded, paths []string) error {
		if old, err := os.ReadFile(out); err == nil && !report.IsPage(old) {
			return fmt.Errorf("%s exists and is not a report, so it is left as it is", out)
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
				err = writeOutput(out, ".html", page, paths)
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
	command.Flags().StringVarP(&out, "out", "o", "", "also write this HTML `file`, with plots")
	return command
}

func (a *app) sayReport(r *report.Report) {
	for _, table := range r.Tables() {
		rows := append([][]string{append([]string{table.Title}, table.Names...)}, table.Rows...)
		a.table(gen.Each(rows, func(cells []string) string { return strings.Join(gen.Each(cells, gen.OneLine), "\t") })...)
		a.say("")
	}
	for _, remark := range r.Remarks() {
		a.say("%s", gen.OneLine(remark))
	}
}
