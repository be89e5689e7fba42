package terminal

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// SGR parameters.
const (
	bold  = "1"
	green = "1;32"
	cyan  = "1;36"
)

const (
	gutter    = "     "
	fileLabel = "File: "
)

// screen prints messages, with colour and wrapping only on a terminal.
type screen struct {
	out io.Writer
	// width is zero when out is not a terminal.
	width  int
	colour bool
}

func newScreen(out io.Writer) screen {
	s := screen{out: out}
	if f, ok := out.(*os.File); ok {
		s.width, _, _ = term.GetSize(int(f.Fd()))
		s.width = max(s.width, 0)
	}
	s.colour = s.width > 0 && os.Getenv("NO_COLOR") == ""
	return s
}

func (s screen) paint(colour, text string) string {
	if !s.colour {
		return text
	}
	return "\x1b[" + colour + "m" + text + "\x1b[0m"
}

func (s screen) print(colour, who string, lines []string, choices string) error {
	text := strings.Join(lines, "\n")
	if choices != "" {
		text = strings.TrimPrefix(text+"\n"+s.paint(bold, choices), "\n")
	}
	if text == "" {
		return nil
	}
	var out strings.Builder
	lead := s.paint(colour, who) + "  "
	for line := range strings.SplitSeq(text, "\n") {
		if line != "" {
			out.WriteString(lead + s.wrap(line))
			lead = gutter
		}
		out.WriteString("\n")
	}
	if _, err := io.WriteString(s.out, out.String()+"\n"); err != nil {
		return fmt.Errorf("printing a message: %w", err)
	}
	return nil
}

// wrap continues a long line under its own text, past any indent and bullet.
func (s screen) wrap(line string) string {
	text := strings.TrimPrefix(strings.TrimLeft(line, " "), "• ")
	prefix := line[:len(line)-len(text)]
	indent := len(gutter) + ansi.StringWidth(prefix)
	// A path stays on one line, so that it can be copied.
	if s.width <= 2*indent || strings.HasPrefix(line, fileLabel) {
		return line
	}
	return prefix + strings.ReplaceAll(ansi.Wordwrap(text, s.width-indent-1, ""), "\n", "\n"+strings.Repeat(" ", indent))
}
