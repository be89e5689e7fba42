//go:build soak

package main_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"zoe/chat"
	"zoe/internal/chattest"
	"zoe/internal/discordtest"
	"zoe/internal/githubtest"
	"zoe/internal/slacktest"
	"zoe/internal/telegramtest"
	"zoe/internal/zoetest"
)

const (
	// diskVariable names the small file system, once the test has been started again with one.
	diskVariable = "ZOE_TEST_SOAK_DISK"
	diskBytes    = 256 << 20
	maxRounds    = 500
	metricsToken = "loopback-dashboard-token-for-the-soak"
)

var soakSecrets = []string{githubtest.Token, slacktest.BotToken, slacktest.AppToken, discordtest.Token, telegramtest.Token, metricsToken}

// soak is one service, its three platforms and its forge.
type soak struct {
	t     *testing.T
	z     *zoetest.Zoe
	rooms []*room
	hub   *githubtest.Server
	seed  uint64
	// checkout is the person's own, and untouched how it looked before Zoe started.
	checkout  *zoetest.Repo
	untouched string

	service *zoetest.Process
	// services holds every life of the service, for its log.
	services []*zoetest.Process
	stories  int

	mu    sync.Mutex
	tally map[string]int
	down  bool
}

// TestSoak plays rounds of requests from mention to merge, under faults, and checks every promise
// after each round. In the first half the service is also killed; in the second it lives on, and
// must not grow. The seed fixes the stories and the faults, though not how they interleave.
func TestSoak(t *testing.T) {
	if os.Getenv(diskVariable) == "" {
		rerunWithSmallDisk(t)
		return
	}
	length, err := time.ParseDuration(cmp.Or(os.Getenv("ZOE_TEST_SOAK"), "45s"))
	if err != nil {
		t.Fatalf("ZOE_TEST_SOAK: %v", err)
	}
	seed, err := strconv.ParseUint(cmp.Or(os.Getenv("ZOE_TEST_SEED"), "1"), 10, 64)
	if err != nil {
		t.Fatalf("ZOE_TEST_SEED: %v", err)
	}
	s, began, rounds := newSoak(t, seed), time.Now(), 0
	var footprints []footprint
	defer func() { s.summarize(time.Since(began), rounds, footprints) }()

	for rounds == 0 || time.Since(began) < length/2 && rounds < maxRounds/2 {
		rounds++
		s.round(rounds, true)
	}
	for len(footprints) < 2 || time.Since(began) < length && rounds < maxRounds {
		rounds++
		s.round(rounds, false)
		footprints = append(footprints, s.restingFootprint())
	}
	s.wantFlat(footprints)
	s.stop()
	s.wantCleanLogs()
	if os.Getenv("ZOE_TEST_SOAK_LOG") != "" {
		t.Logf("Zoe logged:\n%s\nafter each round without a kill: %q", s.complaints(), footprints)
	}
}

// rerunWithSmallDisk runs the test again in a mount namespace that has a tmpfs. That outlives each
// killed service, and filling it takes nothing from the machine's disk.
func rerunWithSmallDisk(t *testing.T) {
	disk := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "bwrap", "--die-with-parent", "--dev-bind", "/", "/", "--size", strconv.Itoa(diskBytes), "--tmpfs", disk,
		os.Args[0], "-test.run=^TestSoak$", "-test.v")
	cmd.Env = append(os.Environ(), diskVariable+"="+disk, "ZOE_TEST_BINARY="+zoetest.Binary(t))
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		t.Fatal(err)
	}
}

func newSoak(t *testing.T, seed uint64) *soak {
	s := &soak{t: t, seed: seed, tally: map[string]int{}}
	s.hub = githubtest.New(t, map[string]string{"README.md": "# Shop\n", "NEWS": "none\n", "check.sh": shopCheck})
	s.hub.Set(func(settings *githubtest.Settings) { settings.CI = s.hostedCI })
	s.rooms = newRooms(t, chat.Slack, chat.Discord, chat.Telegram)
	s.z, s.checkout = s.rooms[0].z, s.rooms[0].repo
	t.Cleanup(s.reboot)

	s.checkout.Git("fetch", "--quiet", s.hub.Dir, "main")
	s.checkout.Git("reset", "--quiet", "--hard", "FETCH_HEAD")
	s.checkout.Git("remote", "add", "origin", s.hub.Remote())
	s.checkout.Write(zoetest.Files{"README.md": "# Half an edit", "notes.txt": "not committed\n"})
	s.untouched = s.describeCheckout()

	var mergers []string
	for _, r := range s.rooms {
		mergers = append(mergers, strconv.Quote(r.ana.Key()), strconv.Quote(r.bob.Key()))
	}
	s.z.Data = filepath.Join(os.Getenv(diskVariable), "data")
	for name, value := range map[string]string{
		"ZOE_HOME": s.z.Data, "ZOE_REPO": "", "ZOE_HTTP_ADDR": "127.0.0.1:0", "ZOE_HTTP_TOKEN": metricsToken,
		"GITHUB_TOKEN": githubtest.Token, "GITHUB_API_URL": s.hub.Config().GitHubAPIURL,
	} {
		s.z.Setenv(name, value)
	}
	s.z.Configure(fmt.Sprintf("repos: [{name: shop, source: %q, roles: {merge: [%s]}}]", s.checkout.Path, strings.Join(mergers, ", ")))
	s.z.Configure("limits: {ci_poll: 500ms, stall: 6s, requests_per_hour: 100000, keep_logs: 1s}")
	s.z.Link("flock")
	s.z.Agent(storyAgent())

	s.start()
	// Zoe catches up only on the channels in which it has been addressed before.
	for _, r := range s.rooms {
		r.WaitConnected(0)
		r.Mention(r.ana, r.dev, "help")
		r.Await("", chattest.InChannel(r.dev))
	}
	return s
}

// round has people on every platform see their requests through, while faults strike.
func (s *soak) round(number int, kills bool) {
	dice := rand.New(rand.NewPCG(s.seed, uint64(number)))
	var visits []*visit
	for _, r := range s.rooms {
		for range 2 {
			s.stories++
			visits = append(visits, s.newVisit(r, newStory(s.stories, dice), dice.Uint64()))
		}
	}
	var people sync.WaitGroup
	for _, v := range visits {
		v.install(s.t, s.z.Shared)
	}
	for _, v := range visits {
		people.Go(v.play)
	}
	gone := make(chan struct{})
	go func() {
		people.Wait()
		close(gone)
	}()
	s.t.Cleanup(people.Wait)
	trouble := s.disturb(dice, kills, gone)

	if !s.t.Failed() {
		s.wantPromisesKept(visits, trouble)
	}
	if s.t.Failed() {
		s.t.Fatalf("round %d of seed %d failed, after these faults:\n%s\nZoe logged:\n%s", number, s.seed, strings.Join(trouble.history, "\n"), s.complaints())
	}
	s.tidyUp()
}

// tidyUp keeps the repository and the logs from growing, so that each round costs the same.
func (s *soak) tidyUp() {
	first := s.hub.Git("rev-list", "--max-parents=0", "main")
	s.hub.Git("update-ref", "refs/heads/main", s.hub.Git("commit-tree", "-p", "main", "-m", "Start afresh", first+"^{tree}"))
	s.z.Expect(0, "cleanup")
	// At this rate of kills Zoe would soon, and rightly, ration its logins. So each round is a new day.
	for _, r := range s.rooms {
		if discord, ok := r.Server.(*discordtest.Server); ok {
			discord.Configure(func(settings *discordtest.Settings) { settings.LoginsUsed = 0 })
		}
	}
}

func (s *soak) count(what string, n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tally[what] += n
}

// summarize prints the tally, whose keys have the form "group: thing".
func (s *soak) summarize(took time.Duration, rounds int, footprints []footprint) {
	s.mu.Lock()
	defer s.mu.Unlock()
	text := fmt.Sprintf("seed %d: %d requests in %d rounds and %s", s.seed, s.stories, rounds, took.Round(time.Second))
	last := ""
	for _, key := range slices.Sorted(maps.Keys(s.tally)) {
		group, thing, _ := strings.Cut(key, ": ")
		lead := ","
		if group != last {
			lead, last = "\n"+group+":", group
		}
		text += fmt.Sprintf("%s %s %d", lead, thing, s.tally[key])
	}
	if len(footprints) > 1 {
		early, late := earlyAndLate(footprints)
		text += fmt.Sprintf("\nat rest, over %d rounds without a kill: from %s to %s", len(footprints), early, late)
	}
	s.t.Log(text)
}
