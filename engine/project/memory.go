package project

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"zoe/internal/clip"
)

const (
	maxLesson = 400
	// maxMemoryFiles bounds the cost of loading a repository that has had many builds.
	maxMemoryFiles = 200
	// digestWindow is how far back Digest looks for a relevant lesson.
	digestWindow = 500
	maxKeywords  = 16
)

// MemoryPath is where a build keeps its lessons: one file a build, so that pull requests do not
// conflict, and by date, so that the latest sort last.
func MemoryPath(date, buildID string) string { return path.Join(MemoryDir, date+"-"+buildID+".md") }

// MemoryLine is the line, with its line end, that records a task's lesson. It is empty for no lesson.
func MemoryLine(taskID, lesson string) string {
	if lesson = tidy(lesson); lesson == "" {
		return ""
	}
	return "- " + tidy(taskID) + ": " + lesson + "\n"
}

// ParseMemory returns the lessons in a memory file, oldest first. People may edit the file.
func ParseMemory(data []byte) []string {
	var lessons []string
	for line := range strings.Lines(plainText(data)) {
		line, bulleted := strings.CutPrefix(strings.TrimSpace(line), "- ")
		if id, lesson, ok := strings.Cut(line, ": "); ok && bulleted && !strings.Contains(id, " ") && strings.ContainsAny(id, "0123456789") {
			line = lesson
		}
		if line = tidy(line); line != "" && (bulleted || line[0] != '#') {
			lessons = append(lessons, line)
		}
	}
	return lessons
}

func tidy(text string) string {
	words := strings.FieldsFunc(strings.ToValidUTF8(text, ""), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	return clip.Head(strings.Join(words, " "), maxLesson)
}

func (p *Project) loadMemory(fsys fs.FS) error {
	names, err := markdownFiles(fsys, MemoryDir)
	for _, name := range slices.Backward(names[max(len(names)-maxMemoryFiles, 0):]) {
		text, _, err := readText(fsys, name)
		if err != nil {
			return err
		}
		if p.Lessons = append(ParseMemory([]byte(text)), p.Lessons...); len(p.Lessons) >= digestWindow {
			break
		}
	}
	return err
}

// Digest picks the lessons for a prompt, within maxBytes as a bulleted list: first those that share
// uncommon words with about, then the most recent.
func Digest(lessons []string, about string, maxBytes int) []string {
	recent := slices.Clone(lessons[max(len(lessons)-digestWindow, 0):])
	slices.Reverse(recent)
	lower := make([]string, len(recent))
	order := make([]int, len(recent))
	for i, lesson := range recent {
		lower[i], order[i] = strings.ToLower(lesson), i
	}
	scores := make([]int, len(recent))
	var hits []int
	for _, word := range keywords(about) {
		hits = hits[:0]
		for i, lesson := range lower {
			if strings.Contains(lesson, word) {
				hits = append(hits, i)
			}
		}
		// A word that most lessons share says nothing about this task.
		for _, i := range hits {
			scores[i] += len(recent)/len(hits) - 1
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return scores[b] - scores[a] })

	var digest []string
	seen := map[string]bool{}
	for _, i := range order {
		if cost := len("- \n") + len(recent[i]); cost <= maxBytes && !seen[lower[i]] {
			digest, maxBytes, seen[lower[i]] = append(digest, recent[i]), maxBytes-cost, true
		}
	}
	return digest
}

func keywords(text string) []string {
	const common = " that this with from into when then than have should must each them they will make also only "
	var words []string
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		acronym := len(word) == 3 && word == strings.ToUpper(word)
		word = strings.ToLower(word)
		if (len(word) > 3 || acronym) && !strings.Contains(common, " "+word+" ") && !slices.Contains(words, word) {
			if words = append(words, word); len(words) == maxKeywords {
				break
			}
		}
	}
	return words
}
