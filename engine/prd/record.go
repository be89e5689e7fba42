package prd

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// field is a key of a mapping, with its value.
type field struct {
	// name is the key without case, "_" or "-", so that dependsOn is depends_on.
	name       string
	key, value *yaml.Node
	// inherited is set for a field merged in with "<<".
	inherited bool
}

// record holds the fields of a mapping that have not been taken yet.
type record []field

func newRecord(n *yaml.Node) (record, error) {
	var own, merged record
	seen := map[string]int{}
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		if key.Tag == "!!merge" {
			parents, err := inherit(value)
			if err != nil {
				return nil, err
			}
			merged = append(merged, parents...)
			continue
		}
		if line, ok := seen[key.Value]; ok {
			return nil, lineError(key.Line, `%q repeats the key on line %d; remove one, or start a new task with "-"`, excerpt(key.Value), line)
		}
		seen[key.Value] = key.Line
		name := strings.Join(strings.FieldsFunc(strings.ToLower(key.Value), func(r rune) bool { return strings.ContainsRune("_- \u00a0", r) }), "")
		own = append(own, field{name: name, key: key, value: value})
	}
	for _, f := range merged {
		if _, ok := seen[f.key.Value]; !ok {
			seen[f.key.Value], f.inherited = f.key.Line, true
			own = append(own, f)
		}
	}
	return own, nil
}

func inherit(n *yaml.Node) (record, error) {
	if n = resolve(n); n.Kind != yaml.SequenceNode {
		return newRecord(n)
	}
	var all record
	for _, parent := range n.Content {
		fields, err := inherit(parent)
		if err != nil {
			return nil, err
		}
		all = append(all, fields...)
	}
	return all, nil
}

// take removes and returns the first of the named fields whose value fits.
func (r *record) take(fits func(*yaml.Node) bool, names ...string) (field, bool) {
	for _, name := range names {
		if i := slices.IndexFunc(*r, func(f field) bool { return f.name == name && fits(resolve(f.value)) }); i >= 0 {
			f := (*r)[i]
			*r = slices.Delete(*r, i, i+1)
			return f, true
		}
	}
	return field{}, false
}

func (r *record) takeText(names ...string) string {
	f, _ := r.take(func(n *yaml.Node) bool { return scalar(n) != "" }, names...)
	return scalar(f.value)
}

// takeList takes one value or a list of values.
func (r *record) takeList(names ...string) ([]string, bool) {
	f, ok := r.take(isList, names...)
	if !ok {
		return nil, false
	}
	var list []string
	for _, n := range append([]*yaml.Node{f.value}, resolve(f.value).Content...) {
		if text := scalar(n); text != "" {
			list = append(list, text)
		}
	}
	return list, true
}

func anything(*yaml.Node) bool { return true }

func isList(n *yaml.Node) bool {
	return n.Kind != yaml.MappingNode && !slices.ContainsFunc(n.Content, func(c *yaml.Node) bool { return resolve(c).Kind != yaml.ScalarNode })
}

func scalar(n *yaml.Node) string {
	if n = resolve(n); isNull(n) {
		return ""
	}
	return strings.TrimSpace(n.Value)
}

// describe words the remaining fields for a prompt.
func (r record) describe() string {
	var out strings.Builder
	for _, f := range r {
		describe(&out, "", f.key.Value+":", f.value)
	}
	return strings.TrimSpace(out.String())
}

func describe(out *strings.Builder, indent, lead string, n *yaml.Node) {
	n = resolve(n)
	if text := scalar(n); text != "" {
		out.WriteString(indent + lead + " " + strings.ReplaceAll(text, "\n", "\n"+indent+"  ") + "\n")
	} else if len(n.Content) > 0 {
		out.WriteString(indent + lead + "\n")
	}
	for i, child := range n.Content {
		if n.Kind == yaml.SequenceNode {
			describe(out, indent+"  ", "-", child)
		} else if i%2 == 1 {
			describe(out, indent+"  ", n.Content[i-1].Value+":", child)
		}
	}
}
