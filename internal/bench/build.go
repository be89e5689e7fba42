package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

var parallelFlags = []string{"--parallel", "--max-parallel", strconv.Itoa(slots)}

func (b *bench) zoeBuild(ctx context.Context, w workload, flags ...string) (time.Duration, error) {
	command := append([]string{b.zoe, "build", "--claude", "--branch", "result"}, flags...)
	return b.measure(ctx, w, contender{file: "PRD.md", text: w.markdown(), command: command, result: "result"})
}

// beside prints Zoe's time on all slots over an ideal one, which it should exceed by slack at most.
func (b *bench) beside(ctx context.Context, name string, w workload, ideal time.Duration, slack float64) (time.Duration, error) {
	took, err := b.zoeBuild(ctx, w, parallelFlags...)
	if err == nil {
		ratio := took.Seconds() / ideal.Seconds()
		row(name, "%6.2f s, ideal %6.2f s: %.3fx %s", took.Seconds(), ideal.Seconds(), ratio, b.target(ratio <= 1+slack, fmt.Sprintf("%.2fx", 1+slack)))
	}
	return took, err
}

func (b *bench) second() time.Duration { return sized(b, time.Second, 20*time.Millisecond) }

func againstRalphy(ctx context.Context, b *bench) error {
	if _, err := os.Stat(b.ralphy); err != nil {
		return fmt.Errorf("%w; install it with scripts/npm-tools.sh", err)
	}
	w := workload{tasks: mixed(), unit: b.second()}
	var peers []time.Duration
	for _, mode := range []struct{ flag, file, text string }{{"--yaml", "tasks.yaml", w.yaml()}, {"--prd", "PRD.md", w.markdown()}} {
		command := append([]string{b.ralphy, "--claude", mode.flag, mode.file}, parallelFlags...)
		took, err := b.measure(ctx, w, contender{file: mode.file, text: mode.text, command: command, result: "main"})
		if err != nil {
			return err
		}
		peers = append(peers, took)
		row("ralphy, "+mode.file, "%6.2f s", took.Seconds())
	}
	if _, err := b.beside(ctx, "zoe, no sizes", w, w.ideal(), 0.05); err != nil {
		return err
	}
	w.sizes = true
	took, err := b.beside(ctx, "zoe, with sizes", w, w.ideal(), 0.10)
	if err == nil {
		ratio := slices.Min(peers).Seconds() / took.Seconds()
		row("with sizes, over ralphy's faster mode", "%.2fx as fast %s", ratio, b.target(ratio >= 2, "2x"))
	}
	return err
}

func againstIdeal(ctx context.Context, b *bench) error {
	for _, g := range []struct {
		name  string
		shape shape
		tasks int
	}{{"random", random, 30}, {"random", random, 60}, {"random", random, 100}, {"fan", fan, 30}, {"layers", layers, 30}, {"lanes", lanes, 30}, {"tree", tree, 30}} {
		w := workload{tasks: generate(b.seed, sized(b, g.tasks, 4+g.tasks/10), g.shape), unit: b.second(), sizes: true}
		if _, err := b.beside(ctx, fmt.Sprintf("%s, %d tasks", g.name, len(w.tasks)), w, w.ideal(), 0.10); err != nil {
			return err
		}
	}
	return nil
}

// everyCheck compares with an ideal that also runs the check before the first task and after the last.
func (b *bench) everyCheck(ctx context.Context, check time.Duration, files int) error {
	for _, g := range []struct {
		name  string
		tasks []task
	}{{"mixed", mixed()}, {"random", generate(b.seed, sized(b, 30, 6), random)}} {
		w := workload{tasks: g.tasks, unit: b.second(), sizes: true, check: check, files: files}
		took, err := b.beside(ctx, fmt.Sprintf("%s, %d tasks", g.name, len(w.tasks)), w, w.ideal()+2*check, 0.15)
		if err != nil {
			return err
		}
		if check > 0 {
			row("  ideal without first and last check", "%6.2f s, ideal %6.2f s: %.3fx", took.Seconds(), w.ideal().Seconds(), took.Seconds()/w.ideal().Seconds())
		}
	}
	return nil
}

func slowCheck(ctx context.Context, b *bench) error { return b.everyCheck(ctx, 2*b.second(), 0) }

func largeRepository(ctx context.Context, b *bench) error {
	return b.everyCheck(ctx, 0, sized(b, 5000, 200))
}

// shellLoop runs the agent, the check and a commit for each line of titles.txt.
const shellLoop = `set -e
while read -r title; do
	echo "$title" | ZOE_TASK_ID=loop claude -p >/dev/null
	sh -c "$1"
	git add -A
	git commit -qm "$title"
done <titles.txt`

// aboveLoop returns what each of n instant tasks costs above the shell loop, in milliseconds.
func (b *bench) aboveLoop(ctx context.Context, n, files int, goal func(cost float64) string) (float64, error) {
	w := workload{tasks: slices.Repeat([]task{{weight: 1}}, n), files: files}
	var titles strings.Builder
	for i := range n {
		titles.WriteString(w.title(i) + "\n")
	}
	loop, err := b.measure(ctx, w, contender{file: "titles.txt", text: titles.String(), command: []string{"sh", "-c", shellLoop, "sh", w.checkCommand()}, result: "main"})
	if err != nil {
		return 0, err
	}
	took, err := b.zoeBuild(ctx, w)
	if err != nil {
		return 0, err
	}
	cost := (took - loop).Seconds() * 1000 / float64(n)
	row(fmt.Sprintf("%d tasks", n), "%6.2f s, loop %6.2f s: %.0f ms a task %s", took.Seconds(), loop.Seconds(), cost, goal(cost))
	return cost, nil
}

func overhead(ctx context.Context, b *bench) error {
	var costs []float64
	for _, n := range []int{sized(b, 20, 5), sized(b, 2000, 20)} {
		cost, err := b.aboveLoop(ctx, n, 0, func(cost float64) string { return b.target(cost <= 60, "60 ms") })
		if err != nil {
			return err
		}
		costs = append(costs, cost)
	}
	row("cost a task, many over few", "%.2fx %s", costs[1]/costs[0], b.target(costs[1] <= 1.1*costs[0], "1.10x"))
	return nil
}

func hugeRepository(ctx context.Context, b *bench) error {
	_, err := b.aboveLoop(ctx, sized(b, 20, 5), sized(b, 50_000, 200), func(float64) string { return "(checkouts included)" })
	return err
}
