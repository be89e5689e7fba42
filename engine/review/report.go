package review

import (
	"fmt"
	"strings"

	"zoe/engine/forge"
	"zoe/internal/clip"
	"zoe/internal/prose"
	"zoe/prompts"
	"zoe/work"
)

// Report is the result of a review.
type Report struct {
	Commit   string
	Seats    []Seat
	Findings []Finding
	// Unshown counts the changed files whose patches were left out of the prompt.
	Unshown  int
	Attempts []work.Attempt
}

// By names the agents that reviewed.
func (r *Report) By() []string {
	var names []string
	for _, s := range r.Seats {
		if s.Failure == "" {
			names = append(names, s.Agent)
		}
	}
	return names
}

// Failed says of each agent that did not review what went unread, and why.
func (r *Report) Failed() []string {
	var failed []string
	for _, s := range r.Seats {
		if s.Failure != "" {
			failed = append(failed, fmt.Sprintf("%s did not review %s: %s", s.Agent, subjects(s.Lenses), strings.TrimSuffix(clip.Head(s.Failure, 300), ".")))
		}
	}
	return failed
}

// Blocking returns the findings that must be fixed.
func (r *Report) Blocking() []work.Finding {
	var blocking []work.Finding
	for _, f := range r.Findings {
		if f.Severity == work.Blocking && f.Doubt == "" {
			blocking = append(blocking, f.Finding)
		}
	}
	return blocking
}

// Summary is plain text. Where nobody reviewed, it does not read as "no findings".
func (r *Report) Summary() string {
	first := fmt.Sprintf("Nobody reviewed %.7s", r.Commit)
	if by := r.By(); len(by) > 0 {
		first = fmt.Sprintf("Review of %.7s by %s: %s", r.Commit, prose.List(by, "and"), r.tally())
	}
	return strings.Join(append([]string{first}, r.Failed()...), ". ") + "."
}

func (r *Report) tally() string {
	count := map[string]int{}
	for _, f := range r.Findings {
		count[f.heading()]++
	}
	var parts []string
	for _, heading := range []string{string(work.Blocking), string(work.Major), string(work.Minor), outside} {
		if count[heading] > 0 {
			parts = append(parts, fmt.Sprint(count[heading], " ", heading))
		}
	}
	if len(parts) == 0 {
		return "no findings"
	}
	return work.Count(len(r.Findings), "finding") + " (" + strings.Join(parts, ", ") + ")"
}

const outside = "outside the change"

func (f Finding) heading() string {
	if f.Doubt != "" {
		return outside
	}
	return string(f.Severity)
}

// File is REVIEW.md.
func (r *Report) File() *work.File { return &work.File{Name: "REVIEW.md", Text: r.markdown()} }

func (r *Report) markdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "# Review\n\n%s\n", forge.Text(r.Summary()))
	heading := ""
	for _, f := range r.Findings {
		if f.heading() != heading {
			heading = f.heading()
			fmt.Fprintf(&b, "\n## %s\n\n", prose.Capital(heading))
		}
		about := prose.List(f.By, "and")
		if f.Doubt != "" {
			about += fmt.Sprintf("; reported as %s, but %s", f.Severity, f.Doubt)
		}
		fmt.Fprintf(&b, "- %s: %s (%s)\n", forge.Code(Place(f.Finding)), forge.Text(f.Reason), forge.Text(about))
	}
	b.WriteString("\n## Reviewers\n\n")
	for _, s := range r.Seats {
		line := s.Agent + ": " + subjects(s.Lenses)
		if s.Failure != "" {
			line += " (did not review)"
		} else if s.Author {
			line += " (also wrote some of this change)"
		}
		fmt.Fprintf(&b, "- %s\n", forge.Text(line))
	}
	if r.Unshown > 0 {
		fmt.Fprintf(&b, "\nThe reviewers were given the names but not the patches of %s, too large or generated.\n", work.Count(r.Unshown, "file"))
	}
	return b.String()
}

// ForForge words the report as one review, whose body starts with mark.
func (r *Report) ForForge(mark string) forge.Review {
	const maxBody = 60000 // GitHub takes 65,536 characters
	review := forge.Review{Commit: r.Commit, Body: mark + "\n" + clip.Head(r.markdown(), maxBody)}
	for _, f := range r.Findings {
		if f.onLine {
			body := fmt.Sprintf("%sfinding -->\n**%s** (%s): %s", forge.Mark, f.Severity, forge.Text(prose.List(f.By, "and")), forge.Text(f.Reason))
			review.Lines = append(review.Lines, forge.Line{Path: f.File, Line: f.Line, Body: body})
		}
	}
	return review
}

func subjects(lenses []prompts.Lens) string {
	var names []string
	for _, lens := range lenses {
		names = append(names, string(lens))
	}
	return prose.List(names, "and")
}
