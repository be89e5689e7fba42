package wire_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"zoe/bot/internal/wire"
	"zoe/chat"
)

func TestClipCountsUTF16AndKeepsRunesWhole(t *testing.T) {
	for text, want := range map[string]string{"": "", "abcd": "abcd", "abcde": "abc…", "😀😀": "😀😀", "😀😀a": "😀…", "a😀😀": "a😀…", "限流中间件": "限流中…"} {
		if got := wire.Clip(text, 4); got != want {
			t.Errorf("Clip(%q, 4) = %q, want %q", text, got, want)
		}
	}
}

func TestFetchStopsAtTheLimitWhenNoLengthIsGiven(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.Path[1:])
		_, _ = w.Write(make([]byte, size))
	}))
	defer server.Close()
	if data, err := wire.Fetch(t.Context(), server.URL+"/"+strconv.Itoa(chat.MaxFileSize)); err != nil || len(data) != chat.MaxFileSize {
		t.Errorf("at the limit: %d bytes, %v", len(data), err)
	}
	if _, err := wire.Fetch(t.Context(), server.URL+"/"+strconv.Itoa(chat.MaxFileSize+1)); !errors.Is(err, chat.ErrRefused) {
		t.Errorf("past the limit: %v, want a refusal", err)
	}
	server.Close()
	if _, err := wire.Fetch(t.Context(), server.URL+"/secret"); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("from a closed server: %v, want an error without the path", err)
	}
}
