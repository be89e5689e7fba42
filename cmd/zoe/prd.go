package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"zoe/engine/prd"
	"zoe/engine/project"
	"zoe/work"
)

func prdCommand() *cobra.Command {
	var asJSON, parallel bool
	check := &cobra.Command{
		Use:   "check [FILE]",
		Short: "Show the tasks, order and checks that Zoe reads in a task file (default PRD.md)",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			r, err := understand(cmp.Or(append(args, "PRD.md")...), parallel)
			if err != nil {
				return badInput(err)
			}
			if asJSON {
				return r.printJSON(cmd.OutOrStdout())
			}
			r.print(cmd.OutOrStdout())
			return nil
		},
	}
	check.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	check.Flags().BoolVar(&parallel, "parallel", false, "read the file as zoe build --parallel would")
	group := groupCommand("prd", "Work with task files")
	group.AddCommand(check)
	return group
}

// reading is what Zoe understood of a task file.
type reading struct {
	title, setup  string
	tasks         []work.Task
	checks, notes []string
	// source says where the checks came from.
	source string
}

func understand(name string, parallel bool) (reading, error) {
	// Like `zoe build`, it also looks at the top of the repository.
	if _, err := os.Stat(name); err != nil && filepath.IsLocal(name) {
		if root, found := checkoutRoot("."); found {
			name = filepath.Join(root, name)
		}
	}
	in, err := os.Open(name)
	if err != nil {
		return reading{}, fmt.Errorf("%w; name a task file, or run `zoe init` for a template", err)
	}
	defer in.Close()
	src, err := readTasks(in, name)
	if err != nil {
		return reading{}, err
	}
	file, err := prd.Parse(name, src)
	if err != nil {
		return reading{}, err
	}
	root, found := checkoutRoot(filepath.Dir(name))
	if here, ok := checkoutRoot("."); ok && !found {
		root = here
	}
	p, err := project.Load(os.DirFS(root))
	if err != nil {
		return reading{}, err
	}
	r := reading{title: file.Title, setup: p.SetupFor(file), tasks: file.Tasks(parallel), checks: p.ChecksFor(file)}
	r.notes = slices.Concat(file.Notes, p.Notes(r.tasks))
	r.source = "from " + cmp.Or(p.Source, "the repository's files")
	if len(file.Verify) > 0 {
		r.source = "from the task file"
	}
	return r, nil
}

func (r reading) printJSON(out io.Writer) error {
	type task struct {
		ID    string   `json:"id"`
		Title string   `json:"title"`
		Done  bool     `json:"done"`
		After []string `json:"after"`
	}
	// Scripts get [] for an empty list, never null.
	list := func(items []string) []string { return append([]string{}, items...) }
	report := struct {
		Tasks  []task   `json:"tasks"`
		Verify []string `json:"verify"`
		Notes  []string `json:"notes"`
	}{Verify: list(r.checks), Notes: list(r.notes)}
	for _, t := range r.tasks {
		report.Tasks = append(report.Tasks, task{t.ID, t.Title, t.State == work.TaskLanded, list(t.After)})
	}
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(report)
}

func (r reading) print(out io.Writer) {
	var lines []string
	done, width := 0, 0
	for _, t := range r.tasks {
		width = max(width, len(t.ID))
	}
	for _, t := range r.tasks {
		box := "[ ]"
		if t.State == work.TaskLanded {
			box, done = "[x]", done+1
		}
		line := fmt.Sprintf("%s %-*s  %s%s", box, width, t.ID, t.Title, taskFields(t))
		for _, check := range t.Checks {
			line += "\n    check: " + check
		}
		lines = append(lines, line)
	}
	fmt.Fprintln(out, r.title)
	printList(out, fmt.Sprintf("Tasks (%d to do, %d done)", len(r.tasks)-done, done), lines)
	if r.setup != "" {
		printList(out, "Set-up", []string{r.setup})
	}
	printList(out, "Checks ("+r.source+")", r.checks)
	if len(r.checks) == 0 {
		fmt.Fprintln(out, "\nNo checks apply to every task. List them under a \"Verification Commands\" heading, or in "+project.ConfigPath+".")
	}
	printList(out, "Notes", r.notes)
}

func taskFields(t work.Task) string {
	var fields []string
	if len(t.After) > 0 {
		fields = append(fields, "after: "+strings.Join(t.After, ", "))
	}
	if size := map[int]string{1: "S", 3: "M", 6: "L"}[t.Weight]; size != "" {
		fields = append(fields, "size: "+size)
	}
	if t.Prefer != "" {
		fields = append(fields, "agent: "+t.Prefer)
	}
	if fields == nil {
		return ""
	}
	return "  (" + strings.Join(fields, "; ") + ")"
}

// printList shows control characters as "�", so that a file cannot hide part of a command from the reader.
func printList(out io.Writer, heading string, items []string) {
	if len(items) == 0 {
		return
	}
	visible := func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}
	text := strings.ReplaceAll(strings.Map(visible, strings.Join(items, "\n")), "\n", "\n  ")
	fmt.Fprintf(out, "\n%s\n  %s\n", heading, text)
}
