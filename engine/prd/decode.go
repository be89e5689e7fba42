package prd

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// tree is a YAML or JSON document whose nodes can be found in the source.
type tree struct {
	root   *yaml.Node
	offset func(*yaml.Node) int
	json   bool
}

func decodeYAML(src []byte) (tree, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(src))
	t := tree{offset: (&cursor{src: src}).seek}
	for {
		var doc yaml.Node
		err := decoder.Decode(&doc)
		if errors.Is(err, io.EOF) {
			return t, nil
		}
		if err != nil {
			cause := strings.TrimPrefix(err.Error(), "yaml: ")
			if strings.Contains(cause, "max depth") {
				return t, fmt.Errorf("%s: nested past the limit of %d levels; flatten it", cause, MaxDepth)
			}
			return t, fmt.Errorf(`%s; this is not valid YAML: indent with spaces, and quote text that holds ": " or starts with a symbol`, cause)
		}
		if len(doc.Content) == 0 || isNull(doc.Content[0]) {
			continue
		}
		if t.root != nil {
			return t, lineError(doc.Line, `a second YAML document starts here; remove the "---" and keep one list of tasks`)
		}
		t.root = doc.Content[0]
	}
}

// cursor turns the YAML library's lines and columns into offsets. It only moves forward, which
// keeps a file on one line linear.
type cursor struct {
	src              []byte
	at, line, column int
}

func (c *cursor) seek(n *yaml.Node) int {
	if c.at == 0 && bytes.HasPrefix(c.src, []byte(bom)) {
		c.at = len(bom)
	}
	for c.at < len(c.src) && (c.line+1 < n.Line || c.line+1 == n.Line && c.column+1 < n.Column) {
		r, size := utf8.DecodeRune(c.src[c.at:])
		c.at += size
		c.column++
		crlf := r == '\r' && c.at < len(c.src) && c.src[c.at] == '\n'
		if !crlf && strings.ContainsRune("\r\n\u0085\u2028\u2029", r) {
			c.line, c.column = c.line+1, 0
		}
	}
	return c.at
}

// jsonReader builds YAML nodes from JSON, which the YAML library cannot always read: it refuses
// the surrogate pairs that stand for emoji. A node's Column is its offset.
type jsonReader struct {
	*json.Decoder
	src      []byte
	at, line int
}

func decodeJSON(src []byte) (tree, error) {
	t := tree{json: true, offset: func(n *yaml.Node) int { return n.Column }}
	if rest, ok := bytes.CutPrefix(src, []byte(bom)); ok {
		src = append(bytes.Repeat([]byte(" "), len(bom)), rest...)
	}
	if len(bytes.TrimSpace(src)) == 0 {
		return t, nil
	}
	var syntax *json.SyntaxError
	if err := json.Unmarshal(src, new(json.RawMessage)); errors.As(err, &syntax) {
		line := 1 + bytes.Count(src[:max(syntax.Offset-1, 0)], []byte("\n"))
		if strings.Contains(err.Error(), "max depth") {
			return t, tooDeep(line)
		}
		return t, lineError(line, "%v; this is not valid JSON, which allows no comments and no comma after the last item", err)
	}
	r := &jsonReader{Decoder: json.NewDecoder(bytes.NewReader(src)), src: src, line: 1}
	r.UseNumber()
	var err error
	t.root, err = r.node()
	return t, err
}

func (r *jsonReader) node() (*yaml.Node, error) {
	start := len(r.src) - len(bytes.TrimLeft(r.src[r.InputOffset():], " \t\r\n,:"))
	r.line, r.at = r.line+bytes.Count(r.src[r.at:start], []byte("\n")), start
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line, Column: start}
	token, err := r.Token()
	if err != nil {
		return nil, lineError(r.line, "%v", err)
	}
	switch v := token.(type) {
	case string:
		n.Value, n.Style = v, yaml.DoubleQuotedStyle
	case nil:
		n.Value, n.Tag = "null", "!!null"
	case json.Delim:
		n.Kind, n.Style = yaml.SequenceNode, yaml.FlowStyle
		if v == '{' {
			n.Kind = yaml.MappingNode
		}
		for r.More() {
			child, err := r.node()
			if err != nil {
				return nil, err
			}
			n.Content = append(n.Content, child)
		}
		_, err = r.Token()
	default:
		n.Value = fmt.Sprint(v)
	}
	return n, err
}

func isNull(n *yaml.Node) bool { return n == nil || n.Tag == "!!null" }

// resolve follows an alias.
func resolve(n *yaml.Node) *yaml.Node {
	if n != nil && n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// checkSize applies the limits to the document with its aliases expanded, so that nothing after it needs to.
func checkSize(n *yaml.Node, depth int, budget *int) error {
	if *budget -= 1 + len(n.Value); *budget < 0 {
		return lineError(n.Line, "aliases expand the file past the limit of %d MB; write the values out", MaxBytes>>20)
	}
	n = resolve(n)
	if *budget -= len(n.Value); n.Kind != yaml.ScalarNode && depth > MaxDepth {
		return tooDeep(n.Line)
	}
	for _, child := range n.Content {
		if err := checkSize(child, depth+1, budget); err != nil {
			return err
		}
	}
	return nil
}
