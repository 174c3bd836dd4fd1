package main

import (
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/cmd/internal/verify/explain"
	"github.com/lockstep/lockstep/cmd/internal/verify/report"
	"github.com/lockstep/lockstep/internal/base/finding"
	"github.com/lockstep/lockstep/internal/base/lists"
	"github.com/lockstep/lockstep/internal/base/words"
	"github.com/lockstep/lockstep/internal/format/trace"
	"github.com/lockstep/lockstep/internal/language/load"
	"github.com/lockstep/lockstep/internal/output"
)

func (a *app) reportCommand() *cobra.Command {
	var out string
	command := &cobra.Command{
		Use:     "report CONTRACT TRACE...",
		Short:   "Say how runs went: falls and their causes, timing, smoothness and tracking",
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
	r.Explain = func(ticks *trace.Reader) (*report.Explanation, error) { return a.explainForReport(loaded, ticks) }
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

// explainForReport gives what the command explain would say of the controller.
func (a *app) explainForReport(loaded *load.Loaded, ticks *trace.Reader) (*report.Explanation, error) {
	job := &explainJob{app: &app{deployment: a.deployment}, options: explain.Defaults()}
	job.options.OwnNetwork = ownNetwork(loaded)
	job.options.WithoutUnseen = true
	job.readLog = func(use func(*trace.Reader) error) error { return use(ticks) }
	answer, err := job.explain(loaded)
	if err != nil {
		return nil, err
	}
	job.sayAnswer("", answer)
	verdict, _, _ := strings.Cut(strings.TrimPrefix(job.text, ": "), "\n")
	return &report.Explanation{Summary: verdict, Findings: answer.Findings, HasFault: blamesController(answer)}, nil
}

// blamesController is false if explain has only found that the log starts late, or that it cannot be replayed.
func blamesController(answer *explain.Answer) bool {
	isFault := func(f *finding.Finding) bool { return f.Kind != finding.CouldNotRun }
	return !answer.MidEpisode && slices.ContainsFunc(answer.Findings, isFault)
}

func (a *app) sayVerdict(name string, verdict *report.Verdict) {
	indented := func(depth int, text string) { a.say("%s%s", strings.Repeat("  ", depth), words.OneLine(text)) }
	indented(0, name+": "+verdict.Summary)
	indented(1, "the controller: "+verdict.Controller.Summary)
	for _, f := range verdict.Controller.Findings {
		first, hint, _ := strings.Cut(f.String(), "\n")
		indented(2, first)
		for line := range strings.Lines(hint) {
			indented(4, strings.TrimSpace(line))
		}
	}
	indented(1, "the robot: "+verdict.Robot)
	for _, symptom := range verdict.Symptoms {
		indented(2, symptom.Message+" ("+string(symptom.Kind)+")")
		if symptom.Advice != "" {
			indented(4, symptom.Advice)
		}
	}
	a.say("")
}

func (a *app) sayReport(r *report.Report) {
	for _, run := range r.Runs {
		a.sayVerdict(run.Name, run.Verdict)
	}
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
