//go:build real

package discord_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"zoe/chat"
	"zoe/internal/discordtest"
)

func TestRealDiscordRequestsMatchTheOpenAPIDescription(t *testing.T) {
	w := setup(t)
	at := w.request()
	inbox := w.connect(chat.Cursor{Place: w.dev, MessageID: at.Thread})
	card := w.send(chat.Outgoing{To: at, Key: "k1", FirstTried: time.Now().Add(-time.Hour), Title: "A limiter", Message: chat.Message{
		Text: "Gate 1", Mention: w.ana.ID,
		Buttons: []chat.Button{{ID: "a", Label: "Approve", Style: chat.Primary}, {ID: "c", Label: "Change", Form: "What should change?"}},
	}})
	w.Fill(w.ana, card, "Change", "less")
	w.awaitAnswers(discordtest.AnswerForm, discordtest.AnswerSilent)
	inbox.Fail(true)
	w.Click(w.ana, card, "Approve")
	w.awaitAnswers(discordtest.AnswerForm, discordtest.AnswerSilent, discordtest.AnswerMessage)

	w.server.Archive(at.Thread, false)
	editErr := w.adapter.Edit(t.Context(), at, card.ID, chat.Message{Text: "Approved"})
	_, historyErr := w.adapter.History(t.Context(), at, card.ID)
	dm, dmErr := w.adapter.Direct(t.Context(), w.ana.ID)
	if editErr != nil || historyErr != nil || dmErr != nil {
		t.Fatal(editErr, historyErr, dmErr)
	}
	dm.Thread = w.post(dm, "PR ready").ID
	w.send(chat.Outgoing{To: dm, Key: "k2", Message: chat.Message{File: &chat.File{Name: "PRD.md", Data: []byte("x")}}})
	w.adapter.Check(t.Context())
	w.CheckSpecs(t, filepath.Join(os.Getenv("ZOE_TEST_REFS"), "specs"))
}
