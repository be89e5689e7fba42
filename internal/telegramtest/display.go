package telegramtest

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"zoe/internal/chattest"
)

var (
	knownTags = []string{"b", "strong", "i", "em", "u", "ins", "s", "strike", "del", "a", "code", "pre", "blockquote", "tg-spoiler"}
	username  = regexp.MustCompile(`\B@(\w{3,})`)
	invisible = strings.NewReplacer("\u200b", "", "\u2060", "")
)

// displayed is text after its markup is parsed.
type displayed struct {
	text  string
	units int
	// named holds the ids of those linked to, and any username outside code and links.
	named []string
}

// display parses Telegram's HTML, which is close enough to XML: known tags, properly nested.
func display(raw, mode string) (displayed, error) {
	if mode == "" {
		var escaped strings.Builder
		_ = xml.EscapeText(&escaped, []byte(raw)) // A Builder does not fail.
		raw = escaped.String()
	} else if mode != "HTML" {
		return displayed{}, fmt.Errorf("this server does not read %s", mode)
	}
	var d displayed
	var all, prose strings.Builder
	var open []string
	for decoder := xml.NewDecoder(strings.NewReader(raw)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		}
		switch t := token.(type) {
		case xml.StartElement:
			if name := t.Name.Local; !slices.Contains(knownTags, name) || name == "blockquote" && slices.Contains(open, name) {
				return d, fmt.Errorf("unsupported start tag %q", name)
			}
			open = append(open, t.Name.Local)
			for _, attr := range t.Attr {
				if id, ok := strings.CutPrefix(attr.Value, "tg://user?id="); ok {
					d.named = append(d.named, id)
					all.WriteString("@")
				}
			}
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			all.Write(t)
			d.units += chattest.Units(string(t))
			if slices.ContainsFunc(open, func(tag string) bool { return tag == "code" || tag == "pre" || tag == "a" }) {
				t = []byte(" ")
			}
			prose.Write(t)
		default:
			return d, errors.Join(errors.New("not Telegram's HTML"), err)
		}
	}
	for _, match := range username.FindAllStringSubmatch(prose.String(), -1) {
		d.named = append(d.named, match[1])
	}
	d.text = invisible.Replace(all.String())
	return d, nil
}
