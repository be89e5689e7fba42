package telegram

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"strconv"
	"strings"

	tgbotapi "github.com/go-telegram-bot-api/telegram-bot-api/v5"

	"zoe/bot/markup"
	"zoe/chat"
)

const (
	buttonsPerRow = 8
	// rowWidth is about how many characters a phone shows across a row. Buttons share it evenly.
	rowWidth = 32
	// noPreview keeps Telegram from fetching an address that a model wrote.
	noPreview = `{"is_disabled":true}`
)

// text is m as Telegram's HTML, with its formatting or, in the Plain dialect, without.
func (a *Adapter) text(m chat.Message, d markup.Dialect) string {
	text := markup.Render(m.Text, d)
	if d == markup.Plain {
		text = "<pre>" + html.EscapeString(text) + "</pre>" // Outside code, "@name" would ping.
	}
	if m.Mention == "" {
		return text
	}
	a.mu.Lock()
	name := cmp.Or(a.names[m.Mention], "For you")
	a.mu.Unlock()
	return fmt.Sprintf(`<a href="tg://user?id=%s">%s</a>: %s`, html.EscapeString(m.Mention), html.EscapeString(name), text)
}

func sendParams(to chat.Place, m chat.Message) tgbotapi.Params {
	params := tgbotapi.Params{"chat_id": to.Channel}
	params.AddNonEmpty("message_thread_id", to.Topic)
	parent, err := strconv.ParseInt(to.Thread, 10, 64)
	if err == nil {
		params["reply_parameters"] = fmt.Sprintf(`{"message_id":%d,"allow_sending_without_reply":true}`, parent)
	}
	if m.File == nil {
		params["link_preview_options"] = noPreview
	}
	switch {
	case len(m.Buttons) > 0:
		params["reply_markup"] = keyboard(m.Buttons)
	case m.WantsReply:
		// Selective opens the box only for the person mentioned or replied to.
		params["reply_markup"] = fmt.Sprintf(`{"force_reply":true,"selective":%t}`, !to.Direct && (m.Mention != "" || parent != 0))
	}
	return params
}

// keyboard lays buttons out in rows that cut no label short. With none it clears the keyboard.
func keyboard(buttons []chat.Button) string {
	rows := [][]tgbotapi.InlineKeyboardButton{}
	widest := 0
	for _, b := range buttons {
		label := strings.TrimSpace(b.Label)
		last := len(rows) - 1
		// Counting bytes allows for wide scripts, and 2 for the margins.
		widest = max(widest, len(label)+2)
		if last < 0 || len(rows[last]) == buttonsPerRow || widest*(len(rows[last])+1) > rowWidth {
			rows, last, widest = append(rows, nil), last+1, len(label)+2
		}
		rows[last] = append(rows[last], tgbotapi.NewInlineKeyboardButtonData(label, b.ID))
	}
	encoded, _ := json.Marshal(tgbotapi.InlineKeyboardMarkup{InlineKeyboard: rows}) // Strings always encode.
	return string(encoded)
}
