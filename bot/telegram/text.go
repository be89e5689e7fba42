package telegram

import (
	"slices"
	"strings"
	"unicode/utf16"

	tgbotapi "github.com/go-telegram-bot-api/telegram-bot-api/v5"
)

// typed is a message's text as Zoe reads it.
type typed struct {
	text string
	// addressed is set by a mention of Zoe or a command of Zoe's, and foreign by another bot's command.
	addressed, foreign bool
}

// read removes what addresses Zoe, and puts back the backticks and link targets that Telegram's
// apps move into entities. When forZoe is already certain, any command counts as Zoe's.
func read(text string, entities []tgbotapi.MessageEntity, me tgbotapi.User, forZoe bool) typed {
	var t typed
	var out strings.Builder
	units := utf16.Encode([]rune(text))
	done := 0
	for _, e := range entities {
		if e.Offset < done || e.Length <= 0 || e.Length > len(units)-e.Offset {
			continue
		}
		end := e.Offset + e.Length
		part := string(utf16.Decode(units[e.Offset:end]))
		switch {
		case e.Type == "mention" && strings.EqualFold(part, "@"+me.UserName), e.Type == "text_mention" && e.User != nil && e.User.ID == me.ID:
			t.addressed, part = true, ""
			if end < len(units) && units[end] == ' ' {
				end++
			}
		case e.Type == "bot_command" && out.Len() == 0 && e.Offset == done:
			name, bot, named := strings.Cut(strings.TrimPrefix(part, "/"), "@")
			t.foreign = named && !strings.EqualFold(bot, me.UserName)
			if !t.foreign && (named || forZoe || t.addressed || inMenu(name)) {
				t.addressed, part = true, name
			}
		case e.Type == "text_mention" && e.User != nil:
			part = "@" + person(*e.User).ID
		case e.Type == "code":
			part = "`" + part + "`"
		case e.Type == "pre":
			part = "```" + e.Language + "\n" + strings.TrimSuffix(part, "\n") + "\n```"
		case e.Type == "text_link":
			part += " (" + e.URL + ")"
		default:
			continue
		}
		out.WriteString(string(utf16.Decode(units[done:e.Offset])) + part)
		done = end
	}
	t.text = strings.TrimSpace(out.String() + string(utf16.Decode(units[done:])))
	if t.addressed {
		t.text = strings.TrimLeft(t.text, ":, ")
	}
	return t
}

func inMenu(name string) bool {
	return slices.ContainsFunc(menu, func(c tgbotapi.BotCommand) bool { return strings.EqualFold(c.Command, name) })
}
