package slacktest

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"zoe/chat"
	"zoe/internal/chattest"
)

func (s *Server) startUpload(args url.Values) (object, string) {
	if length, _ := strconv.Atoi(args.Get("length")); length < 1 || args.Get("filename") == "" {
		return nil, "invalid_arguments"
	}
	id := "F" + s.stamp()
	s.files[id] = &chat.File{Name: args.Get("filename")}
	return object{"file_id": id, "upload_url": s.http.URL + "/upload/" + id}, ""
}

func (s *Server) receiveUpload(w http.ResponseWriter, r *http.Request) {
	part, err := chattest.FormFile(r, "file")
	s.mu.Lock()
	defer s.mu.Unlock()
	if f := s.files[r.PathValue("id")]; f != nil && err == nil {
		f.Data = part.Data
		return
	}
	http.Error(w, "bad upload", http.StatusBadRequest)
}

func (s *Server) completeUpload(args url.Values) (object, string) {
	var files []struct {
		ID string `json:"id"`
	}
	if json.Unmarshal([]byte(args.Get("files")), &files) != nil || len(files) != 1 {
		return nil, "invalid_arguments"
	}
	f := s.files[files[0].ID]
	if f == nil || f.Data == nil {
		return nil, "file_not_found"
	}
	_, refusal := s.post(args.Get("channel_id"), args, chattest.Message{Files: []chat.File{*f}}, extra{fileIDs: []string{files[0].ID}})
	return object{"files": files}, refusal
}

// serveFile answers a caller without access as Slack does: with a sign-in page, and status 200.
func (s *Server) serveFile(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	f, allowed := s.files[r.PathValue("id")], strings.Contains(s.scopes, "files:read")
	s.mu.Unlock()
	switch {
	case r.URL.Query().Has("redir"):
		_, _ = io.WriteString(w, "<html>Sign in</html>")
	case !allowed || r.Header.Get("Authorization") != "Bearer "+BotToken:
		http.Redirect(w, r, "/files/signin?redir="+url.QueryEscape(r.URL.Path), http.StatusFound)
	case f == nil:
		http.NotFound(w, r)
	default:
		_, _ = w.Write(f.Data)
	}
}
