//go:build bench

package main_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"zoe/chat"
	"zoe/internal/chattest"
	"zoe/internal/porttest"
	"zoe/internal/zoetest"
)

var everyPlatform = []chat.Platform{chat.Slack, chat.Discord, chat.Telegram}

// reply times an act until Zoe's first new message in a thread reaches the platform. An act that
// starts the thread returns its root.
func (r *room) reply(took timings, name string, act func() chattest.Message) chattest.Message {
	start := time.Now()
	root := act()
	since := []chattest.Match{chattest.InThread(root), chattest.After(chattest.Message{At: start})}
	r.Await("", since...)
	took[name] = append(took[name], r.Posted(since...)[0].At.Sub(start))
	return root
}

// BenchmarkChat opens 200 conversations, and takes 40 of them through every step.
func BenchmarkChat(b *testing.B) {
	for _, platform := range everyPlatform {
		b.Run(string(platform), func(b *testing.B) {
			withHistory(b, func(b *testing.B, fill func(*zoetest.Zoe)) {
				r, took := newRooms(b, platform)[0], timings{}
				r.z.Agent(zoetest.Agent{})
				r.z.Configure("limits: {requests_per_hour: 10000}")
				fill(r.z)
				r.serve()
				var roots []chattest.Message
				for range 200 {
					root := r.reply(took, "mention", func() chattest.Message { return r.Mention(r.ana, r.dev, "spec greet visitors") })
					r.prompt(root, "Question 1", "A")
					roots = append(roots, root)
				}
				for _, root := range roots[:40] {
					click := func(name, text, button string) {
						on := r.prompt(root, text, button)
						r.reply(took, name, func() chattest.Message { r.Click(r.ana, on, button); return root })
					}
					say := func(name string, under chattest.Message, text string) {
						r.reply(took, name, func() chattest.Message { r.Reply(r.ana, under, text); return root })
					}
					click("poll click", "Question 1", "A")
					say("typed answer", r.prompt(root, "Question 2", "A"), "B")
					click("poll click", "Question 3", "A")
					click("gate 1", "Gate 1", "Approve")
					click("gate 2", "Gate 2", "Approve, start later")
					card := r.prompt(root, "", "Start")
					say("status", card, "status")
					say("cancel", card, "cancel")
					r.Await("Cancelled", chattest.InThread(root))
				}
				took.report(b, 95)
			})
		})
	}
}

const crowd = 1000

// mentionAtOnce returns the platforms, and the crowd's mentions, which take them in turn.
func mentionAtOnce(b *testing.B, agent zoetest.Agent) (rooms []*room, roots []chattest.Message) {
	rooms = newRooms(b, everyPlatform...)
	rooms[0].z.Agent(agent)
	rooms[0].z.Configure("limits: {requests_per_hour: 10000}")
	rooms[0].serve()
	for _, r := range rooms {
		r.WaitConnected(0)
	}
	for n := range crowd {
		r := rooms[n%len(rooms)]
		roots = append(roots, r.Mention(r.ana, r.dev, "spec greet visitors"))
	}
	return rooms, roots
}

// BenchmarkCrowdWhileAgentsThink has agents that wait, as real ones do for their model.
func BenchmarkCrowdWhileAgentsThink(b *testing.B) {
	rooms, roots := mentionAtOnce(b, zoetest.Agent{Answers: map[string]string{"interview": "sleep 600"}})
	took := timings{}
	for n, root := range roots {
		r := rooms[n%len(rooms)]
		acknowledged := string(r.Platform()) + " acknowledged"
		took[acknowledged] = append(took[acknowledged], r.Await("I am reading", chattest.InThread(root)).At.Sub(root.At))
	}
	took.report(b, 100)
}

// BenchmarkCrowd has agents that answer at once, and so take all the processor time that they can
// get. It fails unless each mention gets its first question once.
func BenchmarkCrowd(b *testing.B) {
	rooms, roots := mentionAtOnce(b, zoetest.Agent{})
	took := timings{}
	for n, root := range roots {
		r := rooms[n%len(rooms)]
		asked, acknowledged := string(r.Platform())+" asked", string(r.Platform())+" acknowledged"
		took[asked] = append(took[asked], r.prompt(root, "Question 1", "A").At.Sub(root.At))
		took[acknowledged] = append(took[acknowledged], r.Posted(chattest.InThread(root))[0].At.Sub(root.At))
	}
	asked := 0
	for _, r := range rooms {
		asked += len(r.Posted(chattest.Containing("Question 1")))
	}
	if asked != crowd {
		b.Errorf("%d first questions for %d mentions", asked, crowd)
	}
	b.ReportMetric(memory(rooms[0].service.PID(), "VmHWM"), "MiB-peak")
	took.report(b, 100)
}

func BenchmarkCrashToDM(b *testing.B) {
	for _, platform := range everyPlatform {
		b.Run(string(platform), func(b *testing.B) {
			r, took := newRooms(b, platform)[0], timings{}
			r.z.Agent(zoetest.Agent{Build: `await die$TRY; date +%s%N >$SHARED/died; kill -9 $$`})
			r.z.Configure("limits: {max_retries: 0}")
			r.serve()
			r.DM(r.ana, "help")
			for n := 1; n <= 10; n++ {
				root := r.Mention(r.ana, r.dev, "build PRD.md")
				r.press(root, "Gate 2", "Approve and build")
				r.z.WaitForRun("T1", n)
				r.z.Release(fmt.Sprint("die", n))
				dm := r.Await("failed", chattest.InChannel(r.Private(r.ana)), chattest.After(root))
				died, err := os.ReadFile(filepath.Join(r.z.Shared, "died"))
				need(b, err)
				nanos, err := strconv.ParseInt(strings.TrimSpace(string(died)), 10, 64)
				need(b, err)
				took["death to DM"] = append(took["death to DM"], dm.At.Sub(time.Unix(0, nanos)))
			}
			took.report(b, 95)
		})
	}
}

// withDashboard turns the dashboard on, and returns a client for it that reports a page's status.
func withDashboard(b *testing.B, z *zoetest.Zoe) func(path string) (int, string) {
	address := fmt.Sprint("127.0.0.1:", porttest.Free(b))
	const token = "a-made-up-token-for-the-dashboard"
	z.Setenv("ZOE_HTTP_ADDR", address)
	z.Setenv("ZOE_HTTP_TOKEN", token)
	return func(path string) (int, string) {
		request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, "http://"+address+path, nil)
		need(b, err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return 0, ""
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		need(b, err)
		return response.StatusCode, string(body)
	}
}

func untilReady(get func(string) (int, string)) {
	for deadline := time.Now().Add(zoetest.Patience); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if status, _ := get("/readyz"); status == http.StatusOK {
			return
		}
	}
	panic("the service never became ready")
}

// cpuTime sums what a process's threads have run.
func cpuTime(pid int) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, thread := range threads {
		stat, _ := os.ReadFile(thread)
		nanos, _ := strconv.ParseInt(strings.Split(string(stat), " ")[0], 10, 64)
		total += time.Duration(nanos)
	}
	return total
}

// fromDisk copies the program and drops the copy from the page cache, as a reboot would. A program
// that was just linked may be cached in 2 MB pieces, each of which is resident once any of it is used.
func fromDisk(b *testing.B) string {
	program, err := os.ReadFile(zoetest.Binary(b))
	need(b, err)
	file, err := os.OpenFile(filepath.Join(b.TempDir(), "zoe"), os.O_CREATE|os.O_WRONLY, 0o755)
	need(b, err)
	_, err = file.Write(program)
	need(b, errors.Join(err, file.Sync(), unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED), file.Close()))
	return file.Name()
}

// BenchmarkService starts `zoe serve` with all three platforms and the dashboard, and leaves it idle.
func BenchmarkService(b *testing.B) {
	b.Run("just-linked", func(b *testing.B) { idleService(b, zoetest.Binary(b), func(*zoetest.Zoe) {}) })
	withHistory(b, func(b *testing.B, fill func(*zoetest.Zoe)) { idleService(b, fromDisk(b), fill) })
}

func idleService(b *testing.B, program string, fill func(*zoetest.Zoe)) {
	z, took := newRooms(b, everyPlatform...)[0].z, timings{}
	get := withDashboard(b, z)
	fill(z)
	var service *zoetest.Process
	for range 5 {
		if service != nil {
			service.Signal(syscall.SIGTERM)
			service.Wait()
		}
		took.time("ready", func() {
			service = z.StartProgram(program, "serve")
			untilReady(get)
		})
	}
	const idle = 20 * time.Second
	time.Sleep(idle / 2)
	before := cpuTime(service.PID())
	time.Sleep(idle)
	b.ReportMetric(100*float64(cpuTime(service.PID())-before)/float64(idle), "%core-idle")
	b.ReportMetric(memory(service.PID(), "VmRSS"), "MiB-resident")
	b.ReportMetric(memory(service.PID(), "RssAnon"), "MiB-private")
	took.report(b, 50)
}

func BenchmarkDashboard(b *testing.B) {
	withHistory(b, func(b *testing.B, fill func(*zoetest.Zoe)) {
		z, took := benchShop(b, `[ $ZOE_TASK_ID = T1 ] && seq -f '%099.0f' 1000000;`+writesItsFile, 20), timings{}
		fill(z)
		id := regexp.MustCompile(`Build (\w+),`).FindStringSubmatch(z.Expect(0, "build").Stdout)[1]
		get := withDashboard(b, z)
		z.Start("serve")
		untilReady(get)
		build := "/builds/" + id
		_, page := get(build + "/tasks/T1")
		for name, path := range map[string]string{
			"builds": "/", "build": build, "timeline": build + "/timeline", "runs": build + "/runs", "reviews": build + "/reviews",
			"prd": build + "/prd", "task": build + "/tasks/T1", "100 MB log": regexp.MustCompile(`/runs/\w+`).FindString(page),
			"costs": "/costs", "audit": "/audit", "metrics": "/metrics",
		} {
			for range 9 {
				took.time(name, func() {
					if status, body := get(path); status != http.StatusOK {
						b.Fatalf("%s: %d %s", path, status, body)
					}
				})
			}
		}
		took.report(b, 50)
	})
}
