//go:build soak

package main_test

import (
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"zoe/chat"
	"zoe/internal/chattest"
	"zoe/internal/githubtest"
	"zoe/store"
)

// faultsPerRound is a bound, so that a round ends however slow the machine is.
const faultsPerRound = 24

// trouble is what one round was put through.
type trouble struct {
	history []string
	// repeats is how many messages Telegram may show twice: one for each send whose fate Zoe could not learn.
	repeats int
	// agentsDied says that agents' supervisors could not record their end.
	agentsDied bool
}

type fault struct {
	name   string
	weight int
	kills  bool
	strike func(r *room)
}

// disturb strikes at random until the people have gone, and then mends everything.
func (s *soak) disturb(dice *rand.Rand, kills bool, gone <-chan struct{}) *trouble {
	t := &trouble{}
	var deck []fault
	for _, f := range s.faults(dice, t) {
		for range f.weight {
			if kills || !f.kills {
				deck = append(deck, f)
			}
		}
	}
	for {
		select {
		case <-gone:
			s.hub.Set(func(h *githubtest.Settings) { h.Outage, h.After = 0, nil })
			for _, r := range s.rooms {
				r.Heal()
			}
			return t
		case <-time.After(time.Duration(300+dice.IntN(2200)) * time.Millisecond):
		}
		if s.service.Ended() {
			s.t.Errorf("the service ended by itself:\n%s", s.service.Stderr())
		} else if len(t.history) < faultsPerRound {
			f, r := oneOf(dice, deck...), oneOf(dice, s.rooms...)
			t.history = append(t.history, fmt.Sprintf("%s %s (%s)", time.Now().Format(time.TimeOnly+".000"), f.name, r.Platform()))
			s.count("faults: "+f.name, 1)
			f.strike(r)
		}
	}
}

func (s *soak) faults(dice *rand.Rand, t *trouble) []fault {
	upTo := func(most time.Duration) time.Duration { return time.Duration(dice.Int64N(int64(most))) }
	anyOp := func() chattest.Op { return oneOf(dice, chattest.Send, chattest.Edit, chattest.Other) }
	// A channel and each of two private chats can have a send under way.
	const lanes = 3
	comeBack := func() {
		t.repeats += lanes
		time.Sleep(upTo(3 * time.Second))
		s.start()
	}
	return []fault{
		{"kill -9", 4, true, func(*room) { s.kill(); comeBack() }},
		{"kill -9 during a send", 2, true, func(r *room) {
			s.killWhen(func(hook func()) {
				r.Inject(chattest.Fault{Op: chattest.Send, Stored: true, Hook: func(chattest.Request) { hook() }})
			})
			comeBack()
		}},
		{"kill -9 during a write to the forge", 2, true, func(*room) {
			s.killWhen(func(hook func()) { s.afterForgeWrite(func() bool { hook(); return true }) })
			comeBack()
		}},
		{"SIGTERM", 1, true, func(*room) { s.stop(); comeBack() }},
		{"reboot", 1, true, func(*room) { t.agentsDied = true; s.reboot(); comeBack() }},
		{"kill -9 on a full disk", 1, true, func(*room) {
			t.agentsDied, t.repeats = true, t.repeats+lanes
			s.withFullDisk(2*time.Second+upTo(4*time.Second), func() { s.kill(); s.start() })
			// It may have refused to start, as it would until its supervisor tried again.
			s.kill()
			comeBack()
		}},
		{"full disk", 1, false, func(*room) {
			t.agentsDied = true
			s.withFullDisk(2*time.Second+upTo(4*time.Second), func() {})
		}},
		{"dropped socket", 4, false, func(r *room) { r.DropSocket() }},
		{"chat 429", 4, false, func(r *room) { r.Inject(chattest.Fault{Op: anyOp(), Wait: time.Second + upTo(time.Second)}) }},
		{"chat 5xx", 4, false, func(r *room) {
			r.Inject(chattest.Fault{Op: anyOp(), Times: 1 + dice.IntN(3), Status: oneOf(dice, 500, 502, 503)})
		}},
		{"chat answer lost", 3, false, func(r *room) {
			if r.Platform() == chat.Telegram {
				t.repeats++
			}
			r.Inject(chattest.Fault{Op: oneOf(dice, chattest.Send, chattest.Edit), Stored: true, Status: http.StatusGatewayTimeout})
		}},
		{"forge rate limit", 1, false, func(*room) { s.hub.Limit(dice.IntN(2) == 0, time.Second+upTo(2*time.Second)) }},
		{"forge 5xx", 3, false, func(*room) { s.hub.Set(func(h *githubtest.Settings) { h.Outage = 1 + dice.IntN(6) }) }},
		{"forge answer lost", 2, false, func(*room) { s.afterForgeWrite(func() bool { return false }) }},
	}
}

// afterForgeWrite runs hook once the next write has taken effect. If it returns false, the answer is lost.
func (s *soak) afterForgeWrite(hook func() bool) {
	var once sync.Once
	s.hub.Set(func(h *githubtest.Settings) {
		h.After = func(call githubtest.Call) bool {
			answered := true
			if call.Method != http.MethodGet {
				once.Do(func() { answered = hook() })
			}
			return answered
		}
	})
}

// killWhen kills the service while it waits for the request that arm hooks, or anyway if none comes soon.
func (s *soak) killWhen(arm func(hook func())) {
	reached, killed := make(chan struct{}, 1), make(chan struct{})
	defer close(killed)
	arm(func() {
		reached <- struct{}{}
		<-killed
	})
	select {
	case <-reached:
	case <-time.After(5 * time.Second):
	}
	s.kill()
}

// withFullDisk keeps the disk full for a while, calling midway at half time.
func (s *soak) withFullDisk(d time.Duration, midway func()) {
	s.waitUntilRunning()
	// SQLite writes over its old log, and would seldom notice the disk without this.
	db, err := sql.Open("sqlite3", filepath.Join(s.z.Data, store.FileName)+"?_busy_timeout=1000")
	if err == nil {
		_, _ = db.ExecContext(s.t.Context(), "PRAGMA wal_checkpoint(TRUNCATE)") // A busy log stays as it is.
		err = db.Close()
	}
	filler, createErr := os.Create(filepath.Join(os.Getenv(diskVariable), "filler"))
	if err = errors.Join(err, createErr); err != nil {
		s.t.Fatal(err)
	}
	defer os.Remove(filler.Name())
	defer filler.Close()
	block, midway := make([]byte, 1<<20), sync.OnceFunc(midway)
	for began, written := time.Now(), 0; time.Since(began) < d; {
		n, err := filler.Write(block)
		if written += n; written > diskBytes || err != nil && !errors.Is(err, syscall.ENOSPC) {
			s.t.Fatalf("the disk did not fill: %v", err)
		}
		if err != nil {
			time.Sleep(50 * time.Millisecond)
		}
		if time.Since(began) > d/2 {
			midway()
		}
	}
}

func (s *soak) start() {
	s.service = s.z.Start("serve")
	s.services = append(s.services, s.service)
	s.setDown(false)
}

func (s *soak) kill() {
	s.service.Kill()
	s.setDown(true)
	for _, r := range s.rooms {
		r.DropSocket()
	}
}

func (s *soak) waitUntilRunning() {
	s.z.WaitFor("the service to start", func() bool { return strings.Contains(s.service.Stderr(), "Zoe is running") })
}

func (s *soak) stop() {
	s.waitUntilRunning()
	s.service.Signal(syscall.SIGTERM)
	if result := s.service.Wait(); result.Code != 0 {
		s.t.Errorf("after SIGTERM, the service exited with %d:\n%s", result.Code, result.Stderr)
	}
	s.kill()
}

// reboot kills the service and all that it started.
func (s *soak) reboot() {
	if s.service != nil {
		s.kill()
	}
	s.z.WaitFor("every process to end", func() bool {
		alive := s.leftovers()
		for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
			for pid := range alive {
				_ = syscall.Kill(pid, signal) // It may have just ended.
			}
		}
		return len(alive) == 0
	})
}

// leftovers maps the live processes that any life of the service started to their command lines.
// Only what this test started can see its disk, and the test's own children are not Zoe's.
func (s *soak) leftovers() map[int]string {
	found := map[int]string{}
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		pid, _ := strconv.Atoi(filepath.Base(dir))
		mounts, _ := os.ReadFile(dir + "/mountinfo")
		if strings.Contains(string(mounts), os.Getenv(diskVariable)) && !s.isOurs(pid) {
			command, _ := os.ReadFile(dir + "/cmdline")
			found[pid] = strings.ReplaceAll(string(command), "\x00", " ")
		}
	}
	return found
}

// isOurs reports whether a process is this one, or descends from it other than through the service.
func (s *soak) isOurs(pid int) bool {
	for pid > 1 && pid != os.Getpid() {
		parent, alive := procStatus(pid, "PPid")
		if !alive {
			return true
		}
		if pid = parent; pid == s.service.PID() {
			return false
		}
	}
	return pid == os.Getpid()
}

func (s *soak) setDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = down
}

func (s *soak) isDown() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.down
}
