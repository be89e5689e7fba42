//go:build soak

package main_test

import (
	"debug/buildinfo"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"zoe/internal/zoetest"
)

// footprint is what the service holds. Memory is in KiB, and heap is the collector's goal, which
// follows the live heap and not the garbage. Resident leaves out free heap that Go has yet to return.
type footprint struct{ goroutines, descriptors, heap, resident int }

func (f footprint) String() string {
	return fmt.Sprintf("%d goroutines, %d descriptors, %d MiB heap, %d MiB resident", f.goroutines, f.descriptors, f.heap>>10, f.resident>>10)
}

// least gives the lowest of each figure. A leak raises that floor, and passing work does not.
func least(all []footprint) footprint {
	floor := all[0]
	for _, f := range all {
		floor = footprint{min(floor.goroutines, f.goroutines), min(floor.descriptors, f.descriptors), min(floor.heap, f.heap), min(floor.resident, f.resident)}
	}
	return floor
}

func earlyAndLate(all []footprint) (early, late footprint) {
	third := (len(all) + 2) / 3
	return least(all[:third]), least(all[len(all)-third:])
}

// wantFlat leaves room for idle connections and caches, but not for something kept per request in a long run.
func (s *soak) wantFlat(all []footprint) {
	early, late := earlyAndLate(all)
	// The race detector's shadow memory stays at its peak.
	info, err := buildinfo.ReadFile(zoetest.Binary(s.t))
	shadowed := err == nil && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	// Each idle HTTP connection is one descriptor and two goroutines.
	connections := max(0, late.descriptors-early.descriptors)
	if late.goroutines > early.goroutines+2*connections+8 || late.descriptors > early.descriptors+8 ||
		late.heap > early.heap*5/4+4<<10 || !shadowed && late.resident > early.resident*5/4+12<<10 {
		s.t.Errorf("the service grew from %s to %s; after each round: %q", early, late, all)
	}
}

func (s *soak) restingFootprint() footprint {
	// The heap's goal dates from the last collection. The garbage of scrapes brings on the next two.
	const collections = "go_gc_duration_seconds_count"
	before := s.scrape()[collections]
	s.z.WaitFor("two collections", func() bool {
		for range 20 {
			s.scrape()
		}
		return s.scrape()[collections] >= before+2
	})
	var looks []footprint
	for range 6 {
		time.Sleep(400 * time.Millisecond)
		metrics := s.scrape()
		resident, _ := procStatus(s.service.PID(), "RssAnon")
		resident -= (metrics["go_memstats_heap_idle_bytes"] - metrics["go_memstats_heap_released_bytes"]) >> 10
		looks = append(looks, footprint{metrics["go_goroutines"], metrics["process_open_fds"], metrics["go_memstats_next_gc_bytes"] >> 10, resident})
	}
	f := least(looks)
	if min(f.goroutines, f.descriptors, f.heap, f.resident) <= 0 {
		s.t.Fatalf("a figure is missing: %s", f)
	}
	return f
}

func (s *soak) scrape() map[string]int {
	address := regexp.MustCompile(`address="?(?:http://)?(127\.0\.0\.1:\d+)`).FindStringSubmatch(s.service.Stderr())
	if address == nil {
		s.t.Fatal("the service has not logged the dashboard's address")
	}
	request, _ := http.NewRequestWithContext(s.t.Context(), http.MethodGet, "http://"+address[1]+"/metrics", nil)
	request.Header.Set("Authorization", "Bearer "+metricsToken)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body) // A cut answer lacks a figure.
	metrics := map[string]int{}
	for line := range strings.Lines(string(text)) {
		name, figure, _ := strings.Cut(strings.TrimSpace(line), " ")
		value, _ := strconv.ParseFloat(figure, 64)
		metrics[name] = int(value)
	}
	return metrics
}

// procStatus reads a number from a process's status.
func procStatus(pid int, field string) (value int, ok bool) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "\n"+field+":")
	_, err := fmt.Sscan(rest, &value)
	return value, err == nil
}
