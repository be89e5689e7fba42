package web

import (
	"fmt"
	"html/template"
	"net/url"
	"strings"
	"time"

	"zoe/bot/markup"
	"zoe/work"
)

// helpers are the functions that templates call.
func helpers() template.FuncMap {
	return template.FuncMap{
		"ago":      ago,
		"clock":    func(t time.Time) string { return t.Format("2 Jan 15:04:05") },
		"stamp":    func(t time.Time) string { return t.Format(time.RFC3339) },
		"duration": duration,
		"took":     took,
		"count":    count,
		"short":    func(commit string) string { return commit[:min(len(commit), 10)] },
		"repo":     repoName,
		"words":    func(kind work.EventKind) string { return strings.ReplaceAll(string(kind), "_", " ") },
		"join":     strings.Join,
		"clip":     clip,
		"markdown": func(source string) template.HTML { return template.HTML(markup.Page(source)) },
	}
}

func ago(t time.Time) string {
	switch age := time.Since(t); {
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return fmt.Sprintf("%d min ago", int(age.Minutes()))
	case age < 48*time.Hour:
		return fmt.Sprintf("%d h ago", int(age.Hours()))
	}
	return t.Format("2 Jan 2006")
}

func duration(d time.Duration) string {
	switch {
	case d < 10*time.Second:
		return fmt.Sprintf("%.1f s", d.Seconds())
	case d < 2*time.Minute:
		return fmt.Sprintf("%d s", int(d.Seconds()))
	case d < 2*time.Hour:
		return fmt.Sprintf("%d min", int(d.Minutes()))
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", d.Hours()), ".0") + " h"
}

// took words how long something ran, or has run so far.
func took(started, ended time.Time) string {
	if started.IsZero() {
		return ""
	}
	return duration(orNow(ended).Sub(started))
}

func orNow(t time.Time) time.Time {
	if t.IsZero() {
		return time.Now()
	}
	return t
}

func count(n int64) string {
	switch {
	case n < 10_000:
		return fmt.Sprint(n)
	case n < 1_000_000:
		return fmt.Sprintf("%d k", n/1000)
	}
	return fmt.Sprintf("%.1f M", float64(n)/1e6)
}

// repoName drops the scheme and any credentials from a URL.
func repoName(source string) string {
	if u, err := url.Parse(source); err == nil && u.Host != "" {
		source = u.Host + u.Path
	}
	return strings.TrimSuffix(source, ".git")
}

// clip cuts text to a width in columns, where a CJK character or an emoji takes two.
func clip(columns int, text string) string {
	for i, r := range text {
		if columns--; r >= 0x2E80 {
			columns--
		}
		if columns < 0 {
			return strings.TrimSpace(text[:i]) + "…"
		}
	}
	return text
}
