package terminal_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"zoe/bot/terminal"
	"zoe/chat"
	"zoe/internal/chattest"
)

var gate = chat.Message{Text: "**Gate 1**\n\nA \x1b[2Jplan.", Buttons: []chat.Button{
	{ID: "change", Label: "Request changes", Typed: "change"},
	{ID: "yes", Label: "Approve", Typed: "approve", Style: chat.Primary},
}}

const gateShown = "zoe  Gate 1\n\n     A plan.\n     Type: change (Request changes) · approve\n\n"

func send(t *testing.T, a *terminal.Adapter, m chat.Message) string {
	id, err := a.Send(t.Context(), chat.Outgoing{To: terminal.Place(), Message: m})
	if err != nil {
		t.Error(err)
	}
	return id
}

func TestPipedLinesWaitForZoe(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	var a *terminal.Adapter
	inbox := chattest.NewCore(t).NewInbox()
	a = terminal.New(strings.NewReader("spec a\r\napprove"), &out, terminal.Options{Settled: func(context.Context) error {
		if n := len(inbox.Await(0)); n > 0 {
			send(t, a, chat.Message{Text: "Heard " + inbox.Distinct(n)[n-1].Text})
		}
		return nil
	}})
	inbox.Run(a)
	<-a.Done()
	if want := "you  spec a\n\nzoe  Heard spec a\n\nyou  approve\n\nzoe  Heard approve\n\n"; out.String() != want {
		t.Errorf("got %q", out.String())
	}
}

func TestAnswerClicksThePrimaryButton(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	inbox := chattest.NewCore(t).NewInbox()
	a := terminal.New(nil, &out, terminal.Options{Answer: terminal.Primary})
	inbox.Run(a)
	id := send(t, a, gate)
	if got := inbox.Distinct(1)[0]; got.Button != "yes" || got.MessageID != id || out.String() != gateShown+"you  approve\n\n" {
		t.Errorf("got %+v and %q", got, out.String())
	}
}

func TestACardDoesNotFlood(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	a := terminal.New(nil, &out, terminal.Options{})
	cancel := []chat.Button{{Label: "Cancel", Typed: "cancel"}}
	id := send(t, a, chat.Message{Text: "Greeting\n0/3", Buttons: cancel})
	for _, m := range []chat.Message{{Text: "Greeting\n1/3", Buttons: cancel}, {Text: "Greeting\n2/3", Buttons: cancel}, {Text: "Greeting\n3/3"}} {
		if err := a.Edit(t.Context(), terminal.Place(), id, m); err != nil {
			t.Fatal(err)
		}
	}
	if want := "zoe  Greeting\n     0/3\n     Type: cancel\n\nzoe  3/3\n\n"; out.String() != want {
		t.Errorf("got %q", out.String())
	}
}

func TestAFileIsSavedInsideItsDirectory(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	dir := t.TempDir()
	a := terminal.New(nil, &out, terminal.Options{Dir: dir})
	id := send(t, a, chat.Message{Text: "The PRD", File: &chat.File{Name: "../../PRD.md", Data: []byte("# a")}})
	path := filepath.Join(dir, id, "PRD.md")
	if data, err := os.ReadFile(path); err != nil || string(data) != "# a" || !strings.Contains(out.String(), path+"\n") {
		t.Errorf("got %q, %v and %q", data, err, out.String())
	}
}
