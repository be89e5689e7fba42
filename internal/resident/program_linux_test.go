package resident

import (
	"os"
	"regexp"
	"strconv"
	"testing"
)

func mappedKiB(t *testing.T) int {
	t.Helper()
	status, err := os.ReadFile("/proc/self/status")
	if err != nil {
		t.Fatal(err)
	}
	total := 0
	for _, field := range regexp.MustCompile(`Rss(?:File|Shmem):\s+(\d+)`).FindAllSubmatch(status, -1) {
		kib, _ := strconv.Atoi(string(field[1]))
		total += kib
	}
	return total
}

func TestTheProgramShrinksAndStillRuns(t *testing.T) {
	before := mappedKiB(t)
	unmapProgram()
	if after := mappedKiB(t); after >= before {
		t.Errorf("%d KiB were mapped before, and %d after", before, after)
	}
}
