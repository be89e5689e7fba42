//go:build real

package telegram_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"zoe/bot/telegram"
	"zoe/chat"
	"zoe/internal/chattest"
	"zoe/internal/config"
)

func TestRealTelegramRequestsMatchTheReference(t *testing.T) {
	w := setup(t)
	inbox := w.connect()
	at := w.server.Topic(w.dev)
	at.Thread = w.Mention(w.ana, at, "spec x").ID
	card := w.send(at, chat.Message{Text: "Gate 1", Buttons: []chat.Button{{ID: "g1", Label: "Approve"}}})
	w.send(at, chat.Message{Text: "What should change?", Mention: w.ana.ID, WantsReply: true})
	w.send(at, chat.Message{Text: "The PRD", File: &chat.File{Name: "PRD.md", Data: []byte("x")}})
	w.Click(w.ana, card, "Approve")
	inbox.Await(2)
	if err := w.adapter.Edit(t.Context(), at, card.ID, chat.Message{Text: "Approved"}); err != nil {
		t.Fatal(err)
	}
	w.adapter.Check(t.Context())
	w.WaitUntil("the errands", func() bool { return len(w.calls("answerCallbackQuery")) > 0 && len(w.calls("setMyCommands")) > 0 })
	w.CheckSpecs(t, filepath.Join(os.Getenv("ZOE_TEST_REFS"), "specs"))
}

// person runs the emulator, prints its address, and plays one person. It then prints the card as edited.
const person = `
const Server = require('telegram-test-api');
(async () => {
  const server = new Server({host: '127.0.0.1'});
  server.config.port = 0;
  await server.start();
  server.config.apiURL = 'http://127.0.0.1:' + server.server.address().port;
  console.log(server.config.apiURL);
  const client = server.getClient(process.argv[1], {userId: 7, chatId: 7, firstName: 'Ana', timeout: 60000});
  const edited = server.waitBotEdits();
  await client.sendCommand(client.makeCommand('/spec a limiter'));
  const card = (await client.getUpdates()).result[0].message;
  await client.sendCallback(client.makeCallbackQuery(card.reply_markup.inline_keyboard[0][0].callback_data));
  await edited;
  const now = server.storage.botMessages[0].message;
  console.log(now.text, JSON.stringify(now.reply_markup));
})();
`

func TestRealTelegramTestAPISmoke(t *testing.T) {
	const token = "1:made-up"
	node := exec.CommandContext(t.Context(), "node", "-e", person, token)
	node.Dir, node.Env, node.Stderr = "../../tools/npm", []string{}, os.Stderr
	stdout, err := node.StdoutPipe()
	if err == nil {
		err = node.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = node.Wait() }) // The test's context has killed it by then.
	lines := bufio.NewScanner(stdout)
	if !lines.Scan() {
		t.Fatal("telegram-test-api did not start: install the tools in tools/npm")
	}

	core := chattest.NewCore(t)
	adapter, inbox := telegram.New(config.Telegram{BotToken: token, APIURL: lines.Text()}, core.NewLog(token).Entry), core.NewInbox()
	inbox.Start(adapter)
	request := inbox.Await(1)[0]
	if request.Text != "spec a limiter" || request.From.ID != "7" || !request.Place.Direct {
		t.Fatalf("got %+v", request)
	}
	id, err := adapter.Send(t.Context(), chat.Outgoing{To: request.Place, Message: chat.Message{Text: "Gate 1", Buttons: []chat.Button{{ID: "g1", Label: "Approve"}}}})
	if err != nil {
		t.Fatal(err)
	}
	if click := inbox.Await(2)[1]; click.Button != "g1" || click.From.ID != "7" {
		t.Errorf("got %+v", click)
	}
	if err := adapter.Edit(t.Context(), request.Place, id, chat.Message{Text: "**Approved**"}); err != nil {
		t.Fatal(err)
	}
	if lines.Scan(); strings.TrimSpace(lines.Text()) != `<b>Approved</b> {"inline_keyboard":[]}` {
		t.Errorf("the person sees %q", lines.Text())
	}
}
