// Bench measures bin/zoe beside ralphy-cli, an ideal scheduler and a shell loop, all with one
// stand-in agent. Run it from the module's root on an idle machine:
//
//	go run ./internal/bench [-quick] [-runs N] [GROUP...]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// group is a set of figures that can be asked for by name.
type group struct {
	name, about string
	run         func(context.Context, *bench) error
}

var groups = []group{
	{"ralphy", "12 tasks of 1, 1 and 6 seconds on 3 slots, beside ralphy", againstRalphy},
	{"graphs", "graphs of several shapes on 3 slots, beside an ideal list scheduler", againstIdeal},
	{"check", "a check that takes 2 seconds", slowCheck},
	{"files", "a repository of 5,000 files", largeRepository},
	{"overhead", "instant tasks one at a time, beside a shell loop", overhead},
	{"huge", "the same in a repository of 50,000 files", hugeRepository},
}

type bench struct {
	zoe, ralphy string
	quick       bool
	runs        int
	seed        uint64
}

func main() {
	if err := run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run() error {
	var b bench
	// The compiled program, without the Node launcher that would count against it.
	ralphy := "tools/npm/node_modules/ralphy-cli/dist/ralphy-" + runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	flag.StringVar(&b.zoe, "zoe", "bin/zoe", "the `program` to measure")
	flag.StringVar(&b.ralphy, "ralphy", ralphy, "ralphy's `program`")
	flag.BoolVar(&b.quick, "quick", false, "use small inputs and short sleeps, only to see that everything runs")
	flag.IntVar(&b.runs, "runs", 1, "report the median of this many runs")
	flag.Uint64Var(&b.seed, "seed", 1, "seed of the random graphs")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: bench [flags] [GROUP...]")
		flag.PrintDefaults()
		for _, g := range groups {
			fmt.Fprintf(os.Stderr, "  %-10s %s\n", g.name, g.about)
		}
	}
	flag.Parse()
	chosen, err := choose(flag.Args())
	if err != nil {
		return err
	}
	for _, program := range []*string{&b.zoe, &b.ralphy} {
		if *program, err = filepath.Abs(*program); err != nil {
			return err
		}
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	fmt.Printf("%s/%s, %d CPUs, runs per figure: %d. Zoe's sandbox and verification are on.\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), b.runs)
	if b.quick {
		fmt.Println("This is a quick run: its figures mean nothing.")
	}
	var failures []error
	for _, g := range chosen {
		fmt.Printf("\n%s: %s\n", g.name, g.about)
		if err := g.run(ctx, &b); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", g.name, err))
		}
		if ctx.Err() != nil {
			break
		}
	}
	return errors.Join(failures...)
}

func choose(names []string) ([]group, error) {
	if len(names) == 0 {
		return groups, nil
	}
	var chosen []group
	for _, name := range names {
		at := slices.IndexFunc(groups, func(g group) bool { return g.name == name })
		if at < 0 {
			return nil, fmt.Errorf("no group is named %q; -help lists them, and flags come first", name)
		}
		chosen = append(chosen, groups[at])
	}
	return chosen, nil
}

// sized picks a full-size or a quick value.
func sized[T int | time.Duration](b *bench, full, quick T) T {
	if b.quick {
		return quick
	}
	return full
}

// row prints one figure.
func row(name, format string, args ...any) {
	fmt.Printf("  %-40s %s\n", name, fmt.Sprintf(format, args...))
}

// target words whether a figure is as good as it should be.
func (b *bench) target(met bool, goal string) string {
	switch {
	case b.quick:
		return "(target " + goal + ")"
	case met:
		return "(target " + goal + ": met)"
	}
	return "(target " + goal + ": MISSED)"
}
