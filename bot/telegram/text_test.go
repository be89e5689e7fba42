package telegram

import (
	"strings"
	"testing"

	tgbotapi "github.com/go-telegram-bot-api/telegram-bot-api/v5"
)

func FuzzRead(f *testing.F) {
	f.Add("😀 @zoe_bot hi", "mention", 3, 8, "code", 12, 2)
	f.Add("/spec@zoe_bot x", "bot_command", 0, 13, "pre", -1, 99)
	f.Fuzz(func(t *testing.T, text, kind1 string, offset1, length1 int, kind2 string, offset2, length2 int) {
		entities := []tgbotapi.MessageEntity{{Type: kind1, Offset: offset1, Length: length1}, {Type: kind2, Offset: offset2, Length: length2}}
		got := read(text, entities, tgbotapi.User{ID: 1, UserName: "zoe_bot"}, false)
		if got.addressed && !strings.Contains(text, "@") && kind1 != "bot_command" && kind2 != "bot_command" {
			t.Errorf("%q addresses Zoe", text)
		}
	})
}
