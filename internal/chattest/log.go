package chattest

import (
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/sirupsen/logrus"
)

// Log records what an adapter logs to Entry, at every level.
type Log struct {
	Entry   *logrus.Entry
	core    *Core
	secrets []string

	mu    sync.Mutex
	lines []string
}

// NewLog returns a Log that fails the test if a line holds one of the secrets.
func (c *Core) NewLog(secrets ...string) *Log {
	logger := logrus.New()
	l := &Log{Entry: logrus.NewEntry(logger), core: c, secrets: secrets}
	logger.SetLevel(logrus.TraceLevel)
	logger.SetOutput(l)
	return l
}

func (l *Log) Write(line []byte) (int, error) {
	defer l.core.Notify()
	if slices.ContainsFunc(l.secrets, func(secret string) bool { return strings.Contains(string(line), secret) }) {
		l.core.t.Errorf("a secret in the log: %s", line)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines = append(l.lines, string(line))
	return len(line), nil
}

// Await waits for a line that contains text.
func (l *Log) Await(text string) {
	l.core.t.Helper()
	l.core.WaitUntil("a log line with "+text, func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		return slices.ContainsFunc(l.lines, func(line string) bool { return strings.Contains(line, text) })
	})
}

// Quiet is a log that goes nowhere.
func Quiet() *logrus.Entry {
	log := logrus.New()
	log.SetOutput(io.Discard)
	return logrus.NewEntry(log)
}
