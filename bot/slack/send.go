package slack

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/slack-go/slack"

	"zoe/chat"
)

const (
	// metadataType may not contain a dot, or Slack drops the metadata.
	metadataType = "zoe_message"
	// clockSkew is how far this machine's clock may be ahead of Slack's without causing a duplicate.
	clockSkew = 5 * time.Minute
)

var errNotShared = errors.New("the file has not appeared yet")

// Send implements chat.Adapter.
func (a *Adapter) Send(ctx context.Context, out chat.Outgoing) (string, error) {
	if !out.FirstTried.IsZero() {
		id, err := a.find(ctx, out.To, out.FirstTried, func(m slack.Msg) bool { return carries(m, out.Key) })
		// Where Zoe may not read the history, a possible duplicate beats a lost message.
		if id != "" || err != nil && !errors.Is(err, chat.ErrRefused) {
			return id, err
		}
	}
	if out.Message.File != nil {
		return a.upload(ctx, out)
	}
	options := []slack.MsgOption{
		compose(out.Message, "").options(),
		slack.MsgOptionDisableLinkUnfurl(),
		slack.MsgOptionDisableMediaUnfurl(),
		slack.MsgOptionMetadata(slack.SlackMetadata{EventType: metadataType, EventPayload: map[string]any{"key": out.Key}}),
	}
	if out.To.Thread != "" {
		options = append(options, slack.MsgOptionTS(out.To.Thread))
	}
	_, id, err := a.api.PostMessageContext(ctx, out.To.Channel, options...)
	if err != nil {
		return "", explain("posting a message", err)
	}
	return id, nil
}

// Edit implements chat.Adapter.
func (a *Adapter) Edit(ctx context.Context, at chat.Place, id string, m chat.Message) error {
	if _, _, _, err := a.api.UpdateMessageContext(ctx, at.Channel, id, compose(m, "").options()); err != nil {
		return explain("editing a message", err)
	}
	return nil
}

// upload marks its message with a block id, because an upload takes no metadata.
func (a *Adapter) upload(ctx context.Context, out chat.Outgoing) (string, error) {
	m, started := out.Message, time.Now()
	data := m.File.Data
	if len(data) == 0 {
		data = []byte("\n") // Slack takes no empty file.
	}
	blocks := compose(m, out.Key).blocks
	if len(blocks) == 0 {
		blocks = []slack.Block{slack.NewSectionBlock(plain(m.File.Name, textLimit), nil, nil, slack.SectionBlockOptionBlockID(out.Key))}
	}
	file, err := a.api.UploadFileContext(ctx, slack.UploadFileParameters{
		Reader: bytes.NewReader(data), FileSize: len(data), Filename: m.File.Name, Title: m.File.Name,
		Channel: out.To.Channel, ThreadTimestamp: out.To.Thread, Blocks: slack.Blocks{BlockSet: blocks},
	})
	if err != nil {
		return "", explain("uploading "+m.File.Name, err)
	}
	// Slack shares a file some time after it answers. Waiting keeps the file above the next message.
	id, err := backoff.Retry(ctx, func() (string, error) {
		id, err := a.find(ctx, out.To, started, func(m slack.Msg) bool {
			return slices.ContainsFunc(m.Files, func(f slack.File) bool { return f.ID == file.ID })
		})
		if err == nil && id == "" {
			return "", errNotShared
		}
		return id, backoff.Permanent(err)
	}, backoff.WithMaxTries(4))
	if err != nil {
		a.log.WithError(err).Debug("looking for an upload's message")
		return file.ID, nil
	}
	return id, nil
}

// find returns the id of a message posted at a place since a time, or "".
func (a *Adapter) find(ctx context.Context, at chat.Place, since time.Time, match func(slack.Msg) bool) (string, error) {
	messages, err := a.list(ctx, at, stampAt(since.Add(-clockSkew)), "")
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(messages, match); i >= 0 {
		return messages[i].Timestamp, nil
	}
	return "", nil
}

func carries(m slack.Msg, key string) bool {
	if m.Metadata.EventType == metadataType {
		return m.Metadata.EventPayload["key"] == key
	}
	return slices.ContainsFunc(m.Blocks.BlockSet, func(b slack.Block) bool { return b.ID() == key })
}
