package slacktest

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"zoe/chat"
	"zoe/internal/chattest"
)

type textObject struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Verbatim bool   `json:"verbatim"`
}

type element struct {
	Type     string     `json:"type"`
	ActionID string     `json:"action_id"`
	Value    string     `json:"value"`
	Style    chat.Style `json:"style"`
	Text     textObject `json:"text"`
}

type block struct {
	Type     string     `json:"type"`
	ID       string     `json:"block_id"`
	Text     textObject `json:"text"`
	Label    textObject `json:"label"`
	Element  element    `json:"element"`
	Elements []element  `json:"elements"`
}

type view struct {
	Title    textObject `json:"title"`
	Submit   textObject `json:"submit"`
	Metadata string     `json:"private_metadata"`
	Blocks   []block    `json:"blocks"`
}

func (s *Server) rule(holds bool, format string, args ...any) bool {
	if !holds {
		s.Violate(format, args...)
	}
	return holds
}

func (s *Server) within(what, text string, limit int) bool {
	n := chattest.Units(text)
	return s.rule(n <= limit, "%s has %d characters, over %d", what, n, limit)
}

func (s *Server) validText(what string, t textObject, limit int) bool {
	return s.rule(t.Text != "", "%s is empty", what) && s.within(what, t.Text, limit)
}

func (s *Server) validView(v view) bool {
	return s.validText("a form's title", v.Title, 24) && s.validText("a form's submit button", v.Submit, 24) &&
		s.within("private_metadata", v.Metadata, 3000) && s.validBlocks(v.Blocks, 100)
}

func (s *Server) validBlocks(blocks []block, most int) bool {
	return s.rule(len(blocks) <= most, "%d blocks, over %d", len(blocks), most) &&
		!slices.ContainsFunc(blocks, func(b block) bool { return !s.within("a block_id", b.ID, 255) || !s.validBlock(b) })
}

func (s *Server) validBlock(b block) bool {
	switch b.Type {
	case "section":
		return s.validText("a section", b.Text, 3000)
	case "input":
		return s.validText("an input's label", b.Label, 2000)
	case "actions":
		seen := map[string]bool{}
		for _, e := range b.Elements {
			if !s.validText("a button's label", e.Text, 75) || !s.within("a button's value", e.Value, 2000) ||
				!s.within("an action_id", e.ActionID, 255) || !s.rule(!seen[e.ActionID], "action_id %q is repeated", e.ActionID) ||
				!s.rule(e.Style == "" || e.Style == chat.Primary || e.Style == chat.Danger, "button style %q", e.Style) {
				return false
			}
			seen[e.ActionID] = true
		}
		return s.rule(len(seen) >= 1 && len(seen) <= 25, "%d buttons in a block, not 1 to 25", len(seen))
	default:
		return s.rule(false, "this server knows no block of type %q", b.Type)
	}
}

// display fills in what a person sees of a post or an edit, or names the error that refuses it.
func (s *Server) display(m *chattest.Message, args url.Values) string {
	var blocks []block
	if err := json.Unmarshal([]byte(cmp.Or(args.Get("blocks"), "[]")), &blocks); err != nil || !s.validBlocks(blocks, 50) {
		return "invalid_blocks"
	}
	// An edit parses its text for names unless told not to.
	linksNames := args.Has("link_names") || args.Has("ts") && args.Get("parse") != "none"
	fallback := textObject{Type: "mrkdwn", Text: cmp.Or(args.Get("text"), args.Get("initial_comment")), Verbatim: !linksNames}
	_, pinged := read(fallback)
	if len(blocks) == 0 {
		blocks = []block{{Type: "section", Text: fallback}}
	}
	var shown, raw []string
	m.Buttons = nil
	for _, b := range blocks {
		if b.Type == "section" {
			text, pings := read(b.Text)
			shown, raw, pinged = append(shown, text), append(raw, b.Text.Text), append(pinged, pings...)
		}
		for _, e := range b.Elements {
			m.Buttons = append(m.Buttons, chattest.Button{Label: e.Text.Text, Data: e.ActionID + " " + e.Value, Style: e.Style})
		}
	}
	m.Text, m.Raw = strings.Join(shown, "\n"), strings.Join(raw, "\n")
	m.Pinged = slices.Compact(slices.Sorted(slices.Values(append(pinged, m.Pinged...))))
	switch {
	case !s.within("a message's blocks", m.Raw, 13000):
		return "msg_blocks_too_long"
	case !s.rule(m.Raw != "" || m.Buttons != nil || m.Files != nil, "an empty message"):
		return "no_text"
	}
	return ""
}
