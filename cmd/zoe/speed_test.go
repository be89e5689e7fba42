//go:build bench

package main_test

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"zoe/internal/pgtest"
	"zoe/internal/zoetest"
	"zoe/store"
	"zoe/work"
)

// These benchmarks drive the built program. Each runs once and reports its own figures.

func need(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// timings holds the samples of each figure.
type timings map[string][]time.Duration

func (t timings) time(name string, fn func()) {
	start := time.Now()
	fn()
	t[name] = append(t[name], time.Since(start))
}

// report gives that percentile of each figure.
func (t timings) report(b *testing.B, percentile int) {
	b.ReportMetric(0, "ns/op")
	for name, samples := range t {
		slices.Sort(samples)
		sample := samples[(len(samples)*percentile+99)/100-1]
		b.ReportMetric(sample.Seconds()*1000, fmt.Sprintf("ms-p%d/%s", percentile, strings.ReplaceAll(name, " ", "_")))
	}
}

// withHistory runs a benchmark on an empty store, and on one with 10,000 finished builds.
func withHistory(b *testing.B, run func(b *testing.B, fill func(*zoetest.Zoe))) {
	for _, builds := range []int{0, 10_000} {
		b.Run(fmt.Sprint(builds, "-builds"), func(b *testing.B) {
			run(b, func(z *zoetest.Zoe) { addHistory(b, z, builds) })
		})
	}
}

func addHistory(b *testing.B, z *zoetest.Zoe, builds int) {
	ctx := b.Context()
	s, err := store.Open(ctx, z.Data, "")
	need(b, err)
	defer s.Close()
	spec := work.Spec{Title: "An earlier build of the shop", Repo: "/earlier", Path: "PRD.md", PRD: taskFile(numberedTasks(8)...)}
	need(b, s.Write(ctx, func(tx *store.Tx) error {
		for range builds {
			build, err := tx.CreateBuild(ctx, store.NewBuild{Spec: spec, Parked: true})
			build.State, build.Total, build.Landed, build.Tip = work.Finished, 8, 8, strings.Repeat("a", 40)
			var events []work.Event
			for i, title := range numberedTasks(8) {
				id := fmt.Sprint("T", i+1)
				events = append(events, work.Event{Kind: work.Landed, Task: id, Text: title})
				_, putErr := tx.PutAttempt(ctx, work.Attempt{ID: store.NewID(), Build: build.ID, Task: id, Command: "sh check.sh", Ended: time.Now()})
				err = errors.Join(err, putErr, tx.PutTask(ctx, build.ID, i, work.Task{Key: id, ID: id, Title: title, State: work.TaskLanded}))
			}
			if err := errors.Join(err, tx.SaveBuild(ctx, store.Lease{Build: build.ID}, build, events)); err != nil {
				return err
			}
		}
		updates, err := tx.Updates(ctx, "")
		for _, update := range updates {
			err = errors.Join(err, tx.MarkRelayed(ctx, update))
		}
		return err
	}))
	// The jobs of builds that are long over have been worked and cleared away.
	db, err := sql.Open("sqlite3", filepath.Join(z.Data, store.FileName))
	need(b, err)
	_, err = db.ExecContext(ctx, "DELETE FROM river_job")
	need(b, errors.Join(err, db.Close()))
}

// peak runs zoe, which must succeed, and returns the most memory that it held, in MiB.
func peak(b *testing.B, z *zoetest.Zoe, args ...string) float64 {
	cmd := exec.CommandContext(b.Context(), zoetest.Binary(b), args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = z.Dir, z.Env(), io.Discard, os.Stderr
	need(b, cmd.Start())
	// The kernel's own peak for a child counts this process's memory from before the exec.
	most, ended := 0.0, make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			need(b, err)
			return most
		case <-time.After(5 * time.Millisecond):
			most = max(most, memory(cmd.Process.Pid, "VmHWM"))
		}
	}
}

// memory returns a field of a process's status, in MiB.
func memory(pid int, field string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), field+":")
	kib, _ := strconv.ParseFloat(append(strings.Fields(rest), "")[0], 64)
	return kib / 1024
}

func benchShop(b *testing.B, agent string, tasks int) *zoetest.Zoe {
	zoetest.Binary(b)
	z := zoetest.New(b)
	z.Agent(zoetest.Agent{Build: agent})
	z.Repo(zoetest.Files{"PRD.md": taskFile(numberedTasks(tasks)...), "check.sh": shopCheck})
	return z
}

func BenchmarkCommands(b *testing.B) {
	withHistory(b, func(b *testing.B, fill func(*zoetest.Zoe)) {
		z, took := benchShop(b, "", 1), timings{}
		fill(z)
		run := func(name string, args ...string) { took.time(name, func() { peak(b, z, args...) }) }
		for n := range 9 {
			run("build of one task", "build", "--branch", fmt.Sprint("b", n))
			for _, command := range []string{"version", "status", "status --json", "logs", "diff", "wait", "prd check PRD.md", "user list", "cleanup"} {
				run(command, strings.Fields(command)...)
			}
		}
		run("backup", "backup", z.Root+"/backup.db")
		z.Agent(zoetest.Agent{Build: "await never"})
		z.Start("serve")
		z.Expect(0, "build", "--detach", "--branch", "live")
		for range 9 {
			for _, command := range []string{"pause", "steer note", "resume"} {
				run(command, strings.Fields(command)...)
			}
		}
		took.report(b, 50)
	})
}

func BenchmarkLargeLog(b *testing.B) {
	for _, megabytes := range []int{1, 100} {
		b.Run(fmt.Sprint(megabytes, "MB"), func(b *testing.B) {
			z, took := benchShop(b, fmt.Sprintf("seq -f '%%099.0f' %d;", megabytes*10_000)+writesItsFile, 1), timings{}
			for _, command := range []string{"build", "logs"} {
				took.time(command, func() { b.ReportMetric(peak(b, z, command), "MiB/"+command) })
			}
			took.report(b, 50)
		})
	}
}

// BenchmarkWorkers gives each worker 6 builds of two 4-second tasks, 2 at a time.
func BenchmarkWorkers(b *testing.B) {
	server := pgtest.Start(b)
	rate := func(workers int) float64 {
		z, builds := benchShop(b, "sleep 4;"+writesItsFile, 2), 6*workers
		url := server.Database()
		z.Setenv("ZOE_DATABASE_URL", url)
		for n := range builds {
			z.Expect(0, "build", "--detach", "--branch", fmt.Sprint("b", n))
		}
		s, err := store.Open(b.Context(), z.Data, url)
		need(b, err)
		defer s.Close()
		start := time.Now()
		for n := range workers {
			z.Setenv("ZOE_HOME", fmt.Sprint(z.Data, n))
			defer z.Start("worker", "--capacity", "2").Signal(syscall.SIGTERM) //nolint:gocritic // they all work until the end
		}
		z.WaitFor("every build", func() bool {
			counts, err := s.CountBuilds(b.Context())
			need(b, err)
			return counts[work.Finished] == int64(builds)
		})
		return float64(builds) / time.Since(start).Minutes()
	}
	one, four := rate(1), rate(4)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(one, "builds/min/1-worker")
	b.ReportMetric(four, "builds/min/4-workers")
	b.ReportMetric(four/one, "times")
}
