package terminal

import (
	"bufio"
	"bytes"
	"fmt"
	"strings"
	"unicode"
)

const (
	// A terminal in bracketed paste mode puts these around what is pasted.
	pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"
	// maxTyped is the longest paste that goes into the line as if it had been typed.
	maxTyped = 500
)

// pastes stands between the keyboard and the line editor, which would end a message at each line of
// a paste and drop all past 4,096 characters. The editor gets a label in place of such a paste.
type pastes struct {
	keyboard *bufio.Reader
	unread   bytes.Buffer
	// held alternates labels and their texts.
	held []string
}

func (p *pastes) Read(into []byte) (int, error) {
	for p.unread.Len() == 0 {
		keys, err := p.readUntil(func(read []byte) bool {
			return len(read) == len(pasteStart) || !strings.HasPrefix(pasteStart, string(read))
		})
		if err == nil && keys == pasteStart {
			keys, err = p.readUntil(func(read []byte) bool { return bytes.HasSuffix(read, []byte(pasteEnd)) })
			keys = p.hold(strings.TrimSuffix(keys, pasteEnd))
		}
		if err != nil {
			return 0, err
		}
		p.unread.WriteString(keys)
	}
	return p.unread.Read(into)
}

func (p *pastes) readUntil(enough func([]byte) bool) (string, error) {
	var read []byte
	for {
		key, err := p.keyboard.ReadByte()
		if read = append(read, key); err != nil || enough(read) {
			return string(read), err
		}
	}
}

// hold returns what the editor is to show for a paste.
func (p *pastes) hold(text string) string {
	text = strings.TrimRight(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	if len(text) <= maxTyped && !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	label := fmt.Sprintf("[pasted text %d]", len(p.held)/2+1)
	p.held = append(p.held, label, text)
	return label
}

// expand puts the pastes back into a line.
func (p *pastes) expand(line string) string { return strings.NewReplacer(p.held...).Replace(line) }
