package config

import (
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// yamlFile is the shape of zoe.yaml.
type yamlFile struct {
	Repos   []Repo           `yaml:"repos"`
	Users   []string         `yaml:"users"`
	Agent   string           `yaml:"agent"`
	Agents  map[string]Agent `yaml:"agents"`
	Routing Routing          `yaml:"routing"`
	Prices  map[string]Price `yaml:"prices"`
	Limits  Limits           `yaml:"limits"`
	Sandbox Sandbox          `yaml:"sandbox"`
}

// document knows the line of each key in zoe.yaml, by a path such as "repos[1].name".
type document struct {
	file  string
	lines map[string]int
}

func (d *document) fault(key string, err error) error {
	if key == "" {
		return fmt.Errorf("%s:%d: %w", d.file, d.lines[key], err)
	}
	return fmt.Errorf("%s:%d: %s: %w", d.file, d.lines[key], key, err)
}

func (c *Config) decodeYAML(path, text string) error {
	var root, second yaml.Node
	decoder := yaml.NewDecoder(strings.NewReader(text))
	if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return fmt.Errorf(`%s: %w; indent with spaces, and put quotes around text that holds ": " or starts with a symbol`, path, err)
	}
	if err := decoder.Decode(&second); err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", path, err)
	}
	if len(second.Content) > 0 && !isNull(second.Content[0]) {
		return fmt.Errorf("%s:%d: a second document would be ignored: remove the ---", path, second.Line)
	}

	doc := &document{file: path, lines: map[string]int{"": root.Line}}
	if err := doc.check(root.Content[0], reflect.TypeFor[yamlFile](), ""); err != nil {
		return err
	}
	f := yamlFile{Routing: c.Routing, Limits: c.Limits}
	if err := root.Decode(&f); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return c.adopt(f, doc)
}

func isNull(n *yaml.Node) bool { return n.ShortTag() == "!!null" }

// check compares a node with the type that it will be decoded into. The library's own errors
// speak of Go types, and it would truncate 2.5 to 2.
func (d *document) check(n *yaml.Node, t reflect.Type, key string) error {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	switch {
	case isNull(n):
		return nil
	case t.Kind() == reflect.Struct || t.Kind() == reflect.Map:
		return d.checkMapping(n, t, key)
	case t.Kind() == reflect.Slice:
		return d.checkList(n, t.Elem(), key)
	}
	if want := checkScalar(n, t); want != "" {
		return d.fault(key, fmt.Errorf("write %s", want))
	}
	return nil
}

func (d *document) checkList(n *yaml.Node, item reflect.Type, key string) error {
	if n.Kind != yaml.SequenceNode {
		return d.fault(key, errors.New(`write a list: [a, b], or one "- item" a line`))
	}
	n.Content = slices.DeleteFunc(n.Content, isNull) // as decoding does, so that the indexes agree
	for i, child := range n.Content {
		path := fmt.Sprintf("%s[%d]", key, i)
		d.lines[path] = child.Line
		if err := d.check(child, item, path); err != nil {
			return err
		}
	}
	return nil
}

func (d *document) checkMapping(n *yaml.Node, t reflect.Type, key string) error {
	if n.Kind != yaml.MappingNode {
		return d.fault(key, errors.New(`write "key: value" pairs`))
	}
	for pair := range slices.Chunk(n.Content, 2) {
		name, value := pair[0], pair[1]
		if name.ShortTag() == "!!merge" {
			if err := d.checkMerge(name, value, t, key); err != nil {
				return err
			}
			continue
		}
		path := strings.TrimPrefix(key+"."+name.Value, ".")
		d.lines[path] = name.Line
		valueType, err := typeOfKey(t, name.Value)
		if err != nil {
			return d.fault(path, err)
		}
		if err := d.check(value, valueType, path); err != nil {
			return err
		}
	}
	return nil
}

// checkMerge follows "<<: *anchor". An anchor that is still open would never end.
func (d *document) checkMerge(name, value *yaml.Node, t reflect.Type, key string) error {
	if value.Kind != yaml.AliasNode || encloses(value.Alias, name) {
		return fmt.Errorf("%s:%d: << takes one alias of an earlier mapping", d.file, name.Line)
	}
	return d.check(value, t, key)
}

func encloses(outer, inner *yaml.Node) bool {
	return outer == inner || slices.ContainsFunc(outer.Content, func(n *yaml.Node) bool { return encloses(n, inner) })
}

func typeOfKey(t reflect.Type, key string) (reflect.Type, error) {
	if t.Kind() == reflect.Map {
		return t.Elem(), nil
	}
	var known []string
	for field := range t.Fields() {
		name := yamlName(field)
		if name == "-" {
			continue
		}
		if name == key {
			return field.Type, nil
		}
		known = append(known, name)
	}
	return nil, fmt.Errorf("unknown key; use one of %s", strings.Join(known, ", "))
}

func yamlName(field reflect.StructField) string {
	if name := field.Tag.Get("yaml"); name != "" {
		return name
	}
	return strings.ToLower(field.Name)
}

// checkScalar says what to write instead, or "". It respells days, which Go's durations lack.
func checkScalar(n *yaml.Node, t reflect.Type) (want string) {
	value := reflect.New(t).Elem()
	decodes := func() bool { return n.Kind == yaml.ScalarNode && n.Decode(value.Addr().Interface()) == nil }
	switch {
	case t == reflect.TypeFor[time.Duration]():
		if days, ok := strings.CutSuffix(n.Value, "d"); ok || n.Value == "0" {
			if count, err := strconv.ParseUint(days, 10, 16); err == nil {
				n.SetString(fmt.Sprintf("%dh", count*24))
			}
		}
		if !decodes() || value.Int() < 0 {
			return "a duration with its unit, such as 90s, 10m, 2h or 14d"
		}
	case t.Kind() == reflect.Int:
		if n.ShortTag() != "!!int" || !decodes() || value.Int() < 0 {
			return "a whole number, 0 or more, without quotes"
		}
	case t.Kind() == reflect.Float64:
		if !decodes() || !(value.Float() >= 0) || math.IsInf(value.Float(), 0) {
			return "a plain number, 0 or more, such as 12.5"
		}
	case t.Kind() == reflect.Bool:
		if !decodes() {
			return "true or false"
		}
	case !decodes():
		return "text, in quotes if it holds a colon and a space"
	}
	return ""
}
