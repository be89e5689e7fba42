// Package yamldoc decodes the YAML that people write by hand, and finds its nodes in the source.
package yamldoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

const bom = "\ufeff"

// Decode returns the root of a file's one document, or nil if the file is empty.
func Decode(src []byte) (root *yaml.Node, _ error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(src)); ; {
		var doc yaml.Node
		err := decoder.Decode(&doc)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, nil
		case errors.Is(err, io.EOF):
			return root, checkTags(root, NewCursor(src))
		case err != nil:
			return nil, fmt.Errorf(`%s; this is not valid UTF-8 YAML: indent with spaces, and put quotes around text that holds ": " or starts with a symbol`,
				strings.TrimPrefix(err.Error(), "yaml: "))
		case len(doc.Content) == 0 || doc.Content[0].Tag == "!!null":
		case root != nil:
			return nil, fmt.Errorf(`line %d: a second YAML document starts here; remove the "---"`, doc.Line)
		default:
			root = doc.Content[0]
		}
	}
}

// checkTags refuses text that starts with "!". YAML takes that for a tag and drops it, which would
// turn the check "! grep TODO" into its opposite.
func checkTags(n *yaml.Node, c *Cursor) error {
	if n.Kind == yaml.ScalarNode {
		if rest := c.src[c.Seek(n):]; bytes.HasPrefix(rest, []byte("!")) && !bytes.HasPrefix(rest, []byte("!!")) {
			return fmt.Errorf(`line %d: YAML drops a leading "!"; put quotes around this text`, n.Line)
		}
	}
	for _, child := range n.Content {
		if err := checkTags(child, c); err != nil {
			return err
		}
	}
	return nil
}

// Cursor turns the YAML library's lines and columns into offsets. It only moves forward, which
// keeps a file on one line linear.
type Cursor struct {
	src              []byte
	at, line, column int
}

// NewCursor returns a cursor at the start of src.
func NewCursor(src []byte) *Cursor {
	return &Cursor{src: src, at: len(src) - len(bytes.TrimPrefix(src, []byte(bom))), line: 1, column: 1}
}

// Seek returns the offset of a node that is not before the last one sought.
func (c *Cursor) Seek(n *yaml.Node) int {
	for c.at < len(c.src) && (c.line < n.Line || c.line == n.Line && c.column < n.Column) {
		r, size := utf8.DecodeRune(c.src[c.at:])
		c.at += size
		c.column++
		crlf := r == '\r' && c.at < len(c.src) && c.src[c.at] == '\n'
		if !crlf && strings.ContainsRune("\r\n\u0085\u2028\u2029", r) {
			c.line, c.column = c.line+1, 1
		}
	}
	return c.at
}
