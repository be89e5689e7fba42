package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"zoe/bot/markup"
	"zoe/internal/clip"
	"zoe/internal/prose"
	"zoe/store"
	"zoe/work"
)

const (
	// recentBuilds is how many builds the plain list shows.
	recentBuilds = 20
	titleBytes   = 200
)

func statusCommand(a *app) *cobra.Command {
	var asJSON, all bool
	cmd := &cobra.Command{
		Use:   "status [ID]",
		Short: "List the builds, or show one with its tasks",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				return a.showBuild(cmd.Context(), args, asJSON)
			}
			return a.listBuilds(cmd.Context(), asJSON, all)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array of every build, or of the one named")
	cmd.Flags().BoolVar(&all, "all", false, "list every build, not only the latest")
	return cmd
}

func (a *app) listBuilds(ctx context.Context, asJSON, all bool) error {
	if err := a.open(ctx); err != nil {
		return err
	}
	limit := int32(recentBuilds)
	if asJSON || all {
		limit = math.MaxInt32
	}
	builds, err := a.store.Summaries(ctx, limit)
	switch {
	case err != nil:
		return err
	case asJSON:
		return json.NewEncoder(os.Stdout).Encode(builds)
	case len(builds) == 0:
		_, err := fmt.Println("No builds yet. Start one with `zoe build`, or see `zoe tour`.")
		return err
	}
	rows := [][]string{{"ID", "STATE", "TASKS", "BRANCH", "TITLE"}}
	for _, b := range builds {
		rows = append(rows, []string{b.ID, b.State, fmt.Sprintf("%d/%d", b.Landed, b.Total), b.Branch, clip.Head(b.Title, titleBytes)})
	}
	v := a.newView(false)
	v.note("%s", table(rows))
	if i := slices.IndexFunc(builds, func(b store.Summary) bool { return underWay(work.State(b.State)) }); i >= 0 {
		a.noteIfUnattended(v, builds[i].ID)
	}
	return nil
}

// noteIfUnattended is for a build that is stored as under way, though its process may have been ended.
func (a *app) noteIfUnattended(v *view, id string) {
	lock := a.lockFile(workLock)
	if free, _ := lock.TryRLock(); free && lock.Unlock() == nil && !a.store.Shared() {
		v.note("\nNo Zoe process is working on build %s. `zoe wait %[1]s` or `zoe serve` goes on with it.", id)
	}
}

func (a *app) showBuild(ctx context.Context, args []string, asJSON bool) error {
	b, _, err := a.pickBuild(ctx, args, 0)
	if err != nil {
		return err
	}
	tasks, err := a.store.Tasks(ctx, b.ID)
	if err != nil {
		return err
	}
	if asJSON {
		type detail struct {
			work.Build
			Tasks []work.Task `json:"tasks"`
		}
		return json.NewEncoder(os.Stdout).Encode([]detail{{b, tasks}})
	}
	v := a.newView(false)
	v.note("%s  %s  %s\n%s on %s\n%s  %s", b.ID, b.State, b.Title, b.Repo, b.Branch, progress(b), b.Note)
	if b.Pull != nil {
		v.note("%s", b.Pull.URL)
	}
	rows := [][]string{{"TASK", "STATE", "AGENT", "TITLE"}}
	for _, t := range tasks {
		if t.Title = clip.Head(t.Title, titleBytes); t.Caveat != "" {
			t.Title += " [" + t.Caveat + "]"
		}
		rows = append(rows, []string{t.ID, string(t.State), cmp.Or(t.Agent, "-"), t.Title})
	}
	v.note("\n%s", table(rows))
	for _, active := range b.Active {
		v.note("%s", activity(active))
	}
	for _, h := range b.Holds {
		v.note("\n%s%s\n%s", h.Text, v.excerpt(h.Tail), choices(b.ID, h))
	}
	if underWay(b.State) {
		a.noteIfUnattended(v, b.ID)
	}
	return nil
}

// table aligns rows of one-line cells.
func table(rows [][]string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = oneLine(cell)
		}
		_, _ = fmt.Fprintln(w, strings.Join(row, "\t")) // a Builder cannot fail
	}
	_ = w.Flush()
	return strings.TrimSuffix(text.String(), "\n")
}

func oneLine(text string) string { return prose.Line(markup.Clean(text)) }
