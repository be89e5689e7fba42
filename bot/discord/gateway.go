package discord

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/gorilla/websocket"

	"zoe/bot/internal/wire"
	"zoe/chat"
	"zoe/internal/await"
)

const (
	// longestPause bounds the wait between connections; after one that lasts as long, there is none.
	// It is awaitBudget that keeps within the day's logins.
	longestPause = 30 * time.Second
	// loginGap is the least time between two logins that Discord accepts, and a second to spare.
	loginGap = 6 * time.Second
	// spareLogins are never used, and freeLogins are used without any wait.
	spareLogins, freeLogins = 50, 100

	closeBadToken, closeBadShard, closeIntentOff = 4004, 4010, 4014
)

const intentFix = "open the Bot page at https://discord.com/developers/applications and switch on Message Content Intent"

// Run implements chat.Adapter. It never resumes a gateway session, which discordgo cannot do
// reliably: it logs in afresh and reads what it missed from history.
func (a *Adapter) Run(ctx context.Context, inbox chat.Inbox) error {
	ctx, stop := context.WithCancel(ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer stop()
	r := newReceiver(a, inbox)
	workers.Go(func() { r.dispatch(ctx) })
	workers.Go(func() { r.work(ctx) })

	pause := wire.Backoff(longestPause)
	for {
		err := a.awaitBudget(ctx)
		began := time.Now()
		if err == nil {
			err = a.connect(ctx, r)
		}
		if ctx.Err() != nil {
			return nil //nolint:nilerr // Being told to stop is no fault.
		}
		if fault := needsPerson(err); fault != nil {
			return fault
		}
		if time.Since(began) > longestPause {
			pause.Reset()
		}
		wait := wire.WaitAfter(err, pause)
		if a.hosted {
			wait = max(wait, loginGap-time.Since(began))
		}
		a.log.WithError(err).Warnf("not connected; trying again in %s", wait.Round(time.Millisecond))
		_ = await.Sleep(ctx, wait) // The next round notices that ctx has ended.
	}
}

// needsPerson returns the cause and the fix of a fault that no new login can mend, or else nil.
func needsPerson(err error) error {
	var code int
	if closed, ok := errors.AsType[*websocket.CloseError](err); ok {
		code = closed.Code
	}
	switch {
	case code == closeBadToken || hasStatus(err, http.StatusUnauthorized):
		return errors.New("the token was refused by Discord: " + tokenFix)
	case code == closeIntentOff:
		return errors.New("the bot may not read Discord messages: " + intentFix)
	case code >= closeBadShard && code < closeIntentOff:
		return fmt.Errorf("the login was refused by Discord (%w): update Zoe, and keep the bot in fewer than 2,500 servers", err)
	}
	return nil
}

// connect holds one gateway session until it ends, and says why it did.
func (a *Adapter) connect(ctx context.Context, r *receiver) error {
	live, hangUp := context.WithCancelCause(ctx)
	defer hangUp(nil)
	if err := a.login(live, hangUp, r.events); err != nil {
		return err
	}
	r.inbox.Connected(chat.Discord, true)
	defer r.inbox.Connected(chat.Discord, false)
	<-live.Done()
	return context.Cause(live)
}

// awaitBudget asks Discord how many logins are left today, and waits if they are running out.
// The count is Discord's own, so it holds across crashes and across machines.
func (a *Adapter) awaitBudget(ctx context.Context) error {
	var gateway discordgo.GatewayBotResponse
	// A server that does not offer the count has no budget to keep to.
	if err := a.get(ctx, "gateway/bot", &gateway); err != nil && (a.hosted || !hasStatus(err, http.StatusNotFound)) {
		return err
	}
	limit := gateway.SessionStartLimit
	wait := loginWait(limit)
	if wait > 0 {
		a.log.Warnf("only %d of %d logins are left today, so waiting %s; look for whatever keeps restarting Zoe",
			limit.Remaining, limit.Total, wait.Round(time.Second))
	}
	return await.Sleep(ctx, wait)
}

// loginWait spreads the remaining logins over the time until Discord starts counting afresh.
func loginWait(limit discordgo.SessionInformation) time.Duration {
	if limit.Total-limit.Remaining < freeLogins {
		return 0
	}
	return time.Duration(limit.ResetAfter) * time.Millisecond / time.Duration(max(limit.Remaining-spareLogins, 1))
}

// login opens a session that hands its events on until live ends, and calls hangUp when it breaks.
func (a *Adapter) login(live context.Context, hangUp context.CancelCauseFunc, events chan<- *discordgo.Event) error {
	sock := &socket{live: live, broken: make(chan error, 1)}
	s := a.newSession()
	dialer := *websocket.DefaultDialer
	dialer.NetDialContext = sock.dial
	s.Dialer = &dialer
	s.AddHandler(func(*discordgo.Session, *discordgo.Disconnect) { hangUp(errors.New("the gateway ended the session")) })
	s.AddHandler(func(_ *discordgo.Session, e *discordgo.Event) {
		if e.Type == "READY" {
			sock.loggedIn.Store(true)
		}
		select {
		case events <- e:
		case <-live.Done():
		}
	})

	// Open takes no context, waits for ever on a silent server, and deadlocks if the first answer
	// is op 7 or 11. Closing the socket frees it from the wait; from the deadlock nothing does.
	opened := make(chan error, 1)
	go func() { opened <- s.Open() }()
	select {
	case <-live.Done():
		return context.Cause(live)
	case <-time.After(a.watchdog):
		return fmt.Errorf("the gateway did not finish the login within %s", a.watchdog)
	case err := <-opened:
		if err != nil {
			return translate(err)
		}
	}
	if !sock.loggedIn.Load() {
		return errors.New("the gateway did not accept the login")
	}
	// The Disconnect event comes a second late, after a sleep in the library.
	go func() {
		select {
		case err := <-sock.broken:
			hangUp(err)
		case <-live.Done():
		}
	}()
	return nil
}
