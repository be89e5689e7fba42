package main

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

//go:embed standin.sh
var standIn string

// programs are all that a trial has on its PATH, so that no real agent can be reached.
var programs = strings.Fields("git sh bwrap cat sed sleep which")

// trial is a scratch repository, with a home and a PATH of its own.
type trial struct {
	root, repo string
	env        []string
}

// contender builds a workload.
type contender struct {
	// file is the task file, which is committed, and text is its content.
	file, text string
	command    []string
	// result is the ref that holds the work at the end.
	result string
}

// measure returns the median time that a contender takes. A run that leaves out a task is an error.
func (b *bench) measure(ctx context.Context, w workload, c contender) (time.Duration, error) {
	times := make([]time.Duration, max(b.runs, 1))
	for i := range times {
		var err error
		if times[i], err = measureOnce(ctx, w, c); err != nil {
			return 0, err
		}
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}

func measureOnce(ctx context.Context, w workload, c contender) (time.Duration, error) {
	files := map[string]string{"repo/" + c.file: c.text, "repo/out/.keep": ""}
	for i := range w.files {
		files[fmt.Sprintf("repo/src/%d/%d.txt", i/50, i)] = strings.Repeat(fmt.Sprintf("This is a line of file %d.\n", i), 80)
	}
	root, err := os.MkdirTemp("", "zoe-bench-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(root)
	t, err := newTrial(ctx, root, files)
	if err != nil {
		return 0, err
	}
	start := time.Now()
	output, err := t.run(ctx, c.command...)
	took := time.Since(start)
	if err != nil {
		return 0, err
	}
	listing, err := t.run(ctx, "git", "ls-tree", "--name-only", c.result+":out")
	if done := strings.Count(listing, ".txt"); err == nil && done != len(w.tasks) {
		err = fmt.Errorf("%s delivered %d of %d tasks:\n%s", filepath.Base(c.command[0]), done, len(w.tasks), tail(output))
	}
	return took, err
}

func newTrial(ctx context.Context, root string, files map[string]string) (*trial, error) {
	in := func(name string) string { return filepath.Join(root, name) }
	t := &trial{root: root, repo: in("repo"), env: []string{
		"HOME=" + in("home"), "PATH=" + in("path"), "ZOE_HOME=" + in("data"), "ZOE_HTTP_ADDR=off", "LANG=C.UTF-8", "GIT_CONFIG_NOSYSTEM=1",
	}}
	files["path/claude"] = standIn
	// Automatic packing would land in whichever run happens to cross its threshold.
	files["home/.gitconfig"] = "[user]\n\tname = Bench\n\temail = bench@example.com\n[gc]\n\tauto = 0\n"
	for name, text := range files {
		if err := os.MkdirAll(filepath.Dir(in(name)), 0o755); err != nil {
			return nil, err
		}
		if err := os.WriteFile(in(name), []byte(text), 0o644); err != nil {
			return nil, err
		}
	}
	if err := os.Chmod(in("path/claude"), 0o755); err != nil {
		return nil, err
	}
	for _, program := range programs {
		path, err := exec.LookPath(program)
		if err == nil {
			err = os.Symlink(path, in("path/"+program))
		}
		if err != nil {
			return nil, err
		}
	}
	// A repository that has been cloned or used for a while is packed.
	_, err := t.run(ctx, "sh", "-c", "git init -q -b main && git add -A && git commit -qm Start && git repack -adq")
	return t, err
}

func (t *trial) run(ctx context.Context, command ...string) (string, error) {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Dir, cmd.Env = t.repo, t.env
	// Zoe's agents would outlive a kill; on an interrupt it stops them.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = 10 * time.Second
	out, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("running %s: %w\n%s", filepath.Base(command[0]), err, tail(string(out)))
	}
	return string(out), nil
}

func tail(output string) string { return output[max(len(output)-2000, 0):] }
