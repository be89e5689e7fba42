package telegramtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"time"

	"zoe/chat"
	"zoe/internal/chattest"
)

type request struct {
	*http.Request
	files []chat.File
}

type reply struct {
	OK          bool   `json:"ok"`
	Result      any    `json:"result,omitempty"`
	Code        int    `json:"error_code,omitempty"`
	Description string `json:"description,omitempty"`
	Parameters  object `json:"parameters,omitempty"`
}

func ok(result any) reply                       { return reply{OK: true, Result: result} }
func refuse(code int, description string) reply { return reply{Code: code, Description: description} }
func badRequest(why string) reply               { return refuse(http.StatusBadRequest, "Bad Request: "+why) }

// invalid refuses a call that breaks a documented limit, and fails the test.
func (s *Server) invalid(why string) reply {
	s.Violate("%s", why)
	return badRequest(why)
}

func (r reply) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(cmp.Or(r.Code, http.StatusOK))
	_ = json.NewEncoder(w).Encode(r) // The bot may be gone.
}

func rateLimited(w http.ResponseWriter, wait time.Duration) {
	seconds := int(math.Ceil(wait.Seconds()))
	limited := refuse(http.StatusTooManyRequests, fmt.Sprintf("Too Many Requests: retry after %d", seconds))
	limited.Parameters = object{"retry_after": seconds}
	limited.write(w)
}

func (s *Server) serveMethod(w http.ResponseWriter, incoming *http.Request) {
	r, name := &request{Request: incoming}, incoming.PathValue("method")
	op, err := chattest.Other, r.ParseForm()
	switch name {
	case "sendMessage":
		op = chattest.Send
	case "editMessageText":
		op = chattest.Edit
	case "sendDocument":
		op, r.files = chattest.Send, make([]chat.File, 1)
		if err = r.ParseMultipartForm(64 << 20); err == nil {
			r.files[0], err = chattest.FormFile(incoming, "document")
			r.Form.Set("document", "attach://document")
		}
	}
	if err != nil {
		badRequest(err.Error()).write(w) // A killed bot leaves half a body.
		return
	}
	record := chattest.Request{Op: op, Method: name, Channel: r.Form.Get("chat_id"), Text: r.text(), Params: r.Form}
	s.Handle(w, record, func(w http.ResponseWriter) { s.call(name, r).write(w) }, rateLimited)
}

func (r *request) text() string { return cmp.Or(r.Form.Get("text"), r.Form.Get("caption")) }

func (s *Server) call(name string, r *request) reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r.PathValue("bot") != "bot"+Token {
		return refuse(http.StatusUnauthorized, "Unauthorized")
	}
	switch name {
	case "getMe":
		me := userObject(chat.Person{})
		me["can_join_groups"], me["can_read_all_group_messages"] = true, !s.settings.Privacy
		return ok(me)
	case "getWebhookInfo":
		return ok(object{"url": s.settings.Webhook, "pending_update_count": len(s.queue)})
	case "getUpdates":
		return s.getUpdates(r)
	case "getFile":
		return s.getFile(r)
	case "setMyCommands":
		return s.setMenu(r)
	case "sendMessage", "sendDocument":
		return s.send(r)
	case "editMessageText":
		return s.edit(r)
	case "answerCallbackQuery":
		if s.settings.ClicksExpired {
			return badRequest("query is too old and response timeout expired or query ID is invalid")
		}
		return ok(true)
	}
	s.Violate("no such method: %s", name)
	return refuse(http.StatusNotFound, "Not Found")
}

var commandName = regexp.MustCompile(`^[a-z0-9_]{1,32}$`)

func (s *Server) setMenu(r *request) reply {
	var commands []struct{ Command, Description string }
	if json.Unmarshal([]byte(r.Form.Get("commands")), &commands) != nil || len(commands) > 100 {
		return s.invalid("can't parse commands")
	}
	s.menu = nil
	for _, c := range commands {
		if !commandName.MatchString(c.Command) || c.Description == "" || chattest.Units(c.Description) > 256 {
			return s.invalid("BOT_COMMAND_INVALID: " + c.Command)
		}
		s.menu = append(s.menu, c.Command)
	}
	return ok(true)
}
