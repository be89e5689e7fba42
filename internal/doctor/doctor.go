// Package doctor checks an installation, and gives the fix for each fault.
package doctor

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sirupsen/logrus"

	"zoe/chat"
	"zoe/engine/agent"
	"zoe/internal/config"
)

// patience bounds one check, so that a silent server is a finding and not a hang.
const patience = 45 * time.Second

// Finding is the result of one check.
type Finding = chat.Finding

// Doctor examines the settings as they are at each call.
type Doctor struct {
	Config *config.Config
	Runner *agent.Runner
	Log    *logrus.Entry
	// Serving says that a service is running on this data directory.
	Serving bool
}

// Examine runs every check at once, and returns the findings in a fixed order.
func (d *Doctor) Examine(ctx context.Context) []Finding {
	return together(ctx, d.settings, d.Machine, d.repos, d.chat, d.disk, d.database, d.dashboard)
}

// Faulty reports whether something must be fixed before Zoe works.
func Faulty(findings []Finding) bool { return slices.ContainsFunc(findings, isFault) }

func isFault(f Finding) bool { return f.Fix != "" && !f.Advice }

type check = func(context.Context) []Finding

func together(ctx context.Context, checks ...check) []Finding {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	results := make([][]Finding, len(checks))
	var running sync.WaitGroup
	for i, c := range checks {
		running.Go(func() { results[i] = c(ctx) })
	}
	running.Wait()
	return slices.Concat(results...)
}

func fine(subject, detail string) []Finding { return []Finding{{Subject: subject, Detail: detail}} }

func fault(subject, detail, fix string) []Finding {
	return []Finding{{Subject: subject, Detail: detail, Fix: fix}}
}

func advice(subject, detail, fix string) []Finding {
	return []Finding{{Subject: subject, Detail: detail, Fix: fix, Advice: true}}
}

// refusal reads one of Zoe's own errors, which give the cause, a colon and the next step.
func refusal(subject string, err error) []Finding {
	text := err.Error()
	if i := strings.LastIndex(text, ": "); i > 0 {
		return fault(subject, text[:i], text[i+2:])
	}
	return fault(subject, text, "see docs/troubleshooting.md")
}
