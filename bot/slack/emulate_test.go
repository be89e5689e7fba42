//go:build real

package slack_test

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	api "github.com/slack-go/slack"

	"zoe/bot/slack"
	"zoe/chat"
	"zoe/internal/chattest"
	"zoe/internal/config"
	"zoe/internal/porttest"
)

const (
	emulateToken  = "xoxb-made-up"
	emulateScript = `import { createEmulator } from "emulate"
const seed = { slack: { users: [{ name: "ana", email: "ana@example.com" }] } }
await createEmulator({ service: "slack", seed, port: Number(process.argv[1]), baseUrl: process.argv[2] })
console.log("ready")`
)

// startEmulate returns the API address of npm's emulate, behind a proxy for its two quirks: it
// reads a token only from the header, and refuses the library's doubled closing delimiter.
func startEmulate(t *testing.T) string {
	port := strconv.Itoa(porttest.Free(t))
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "127.0.0.1:" + port})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if _, boundary, ok := strings.Cut(r.Header.Get("Content-Type"), "boundary="); ok {
			end := []byte("\r\n--" + boundary + "--\r\n")
			body = bytes.Replace(body, bytes.Repeat(end, 2), end, 1)
		}
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		r.Header.Set("Authorization", "Bearer "+emulateToken)
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)

	node := exec.CommandContext(t.Context(), "node", "--input-type=module", "-e", emulateScript, port, front.URL)
	node.Dir, node.Env, node.Stderr = "../../tools/npm", []string{"HOME=" + t.TempDir()}, t.Output()
	out, err := node.StdoutPipe()
	if err == nil {
		err = node.Start()
	}
	if err != nil {
		t.Fatalf("starting emulate: %v", err)
	}
	t.Cleanup(func() { _ = node.Wait() })
	if _, err := bufio.NewReader(out).ReadString('\n'); err != nil {
		t.Fatalf("emulate did not start (run npm ci in tools/npm): %v", err)
	}
	return front.URL + "/api/"
}

// TestRealEmulate covers the Web API alone: emulate has no Socket Mode.
func TestRealEmulate(t *testing.T) {
	t.Parallel()
	address, ctx := startEmulate(t), t.Context()
	a := slack.New(config.Slack{BotToken: emulateToken, APIURL: address}, chattest.Quiet())
	client := api.New(emulateToken, api.OptionAPIURL(address))
	channels, _, err := client.GetConversations(&api.GetConversationsParameters{})
	if err != nil {
		t.Fatal(err)
	}
	send := func(out chat.Outgoing) string {
		t.Helper()
		id, err := a.Send(ctx, out)
		if err != nil {
			t.Fatal(err)
		}
		return id
	}
	at := chat.Place{Platform: chat.Slack, Channel: channels[0].ID}
	at.Thread = send(chat.Outgoing{To: at, Key: "root", Message: chat.Message{Text: "A request"}})
	var gate string
	for _, out := range []chat.Outgoing{
		{To: at, Key: "file", Message: chat.Message{Text: "The PRD", File: &chat.File{Name: "PRD.md", Data: []byte("# 计划")}}},
		{To: at, Key: "gate", Message: chat.Message{Text: "Gate 2", Buttons: []chat.Button{{ID: "yes", Label: "Approve"}}}},
	} {
		gate, out.FirstTried = send(out), time.Now()
		if again := send(out); again != gate {
			t.Errorf("%s was sent twice: %s and %s", out.Key, gate, again)
		}
	}
	if err := a.Edit(ctx, at, gate, chat.Message{Text: "**Approved** <!channel>"}); err != nil {
		t.Fatal(err)
	}
	thread, _, _, err := client.GetConversationReplies(&api.GetConversationRepliesParameters{ChannelID: at.Channel, Timestamp: at.Thread})
	if err != nil || len(thread) != 3 || len(thread[1].Files) != 1 {
		t.Fatalf("got %+v, %v", thread, err)
	}
	if got := fmt.Sprint(thread[2].Text, len(thread[2].Blocks.BlockSet)); got != "*Approved* &lt;!channel&gt;1" {
		t.Errorf("the gate's text and number of blocks: %q", got)
	}
	if data, err := a.Download(ctx, chat.Attachment{Ref: thread[1].Files[0].URLPrivate}); err != nil || string(data) != "# 计划" {
		t.Errorf("downloaded %q, %v", data, err)
	}
	ana, err := client.GetUserByEmail("ana@example.com")
	if err == nil {
		at, err = a.Direct(ctx, ana.ID)
	}
	if err != nil {
		t.Fatal(err)
	}
	send(chat.Outgoing{To: at, Key: "dm", Message: chat.Message{Text: "Finished"}})
}
