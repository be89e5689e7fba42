package prd

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"zoe/engine/internal/yamldoc"
)

// tree is a YAML or JSON document whose nodes can be found in the source.
type tree struct {
	root   *yaml.Node
	offset func(*yaml.Node) int
	json   bool
}

func decodeYAML(src []byte) (tree, error) {
	root, err := yamldoc.Decode(src)
	if err != nil && strings.Contains(err.Error(), "max depth") {
		err = fmt.Errorf("the file is nested past the limit of %d levels; flatten it", MaxDepth)
	}
	return tree{root: root, offset: yamldoc.NewCursor(src).Seek}, err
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
