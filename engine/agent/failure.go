package agent

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"zoe/engine/attempt"
)

// FailureKind is why an agent did not finish.
type FailureKind string

// The kinds.
const (
	BadLogin   FailureKind = "bad login"
	UsageLimit FailureKind = "usage limit"
	// Overload is any passing fault between the agent and its model.
	Overload FailureKind = "overload"
	Crash    FailureKind = "crash"
	Stall    FailureKind = "stall"
	Timeout  FailureKind = "timeout"
	// Stopped follows attempt.Stop.
	Stopped FailureKind = "stopped"
	// Lost is no fault of the agent: a reboot, a full disk or a killed supervisor.
	Lost FailureKind = "lost"
)

// Failure is an agent's failure.
type Failure struct {
	Kind FailureKind
	// Message gives the cause and the fix, in plain text.
	Message string
	// ResetAt is when a usage limit ends, if the agent said so.
	ResetAt time.Time
}

func (f *Failure) Error() string { return f.Message }

// trouble is an error event. Only these are classified: an agent's prose and its tools' output may
// mention any status or limit.
type trouble struct {
	message string
	// status is the HTTP status, and kind the CLI's own verdict, where the event has them.
	status  int
	kind    FailureKind
	resetAt time.Time
	// otherwise is the kind where neither the status nor the wording decides.
	otherwise FailureKind
	// repeats counts the identical error events just before this one.
	repeats int
	// retried marks the notice of an error that the CLI will retry when the server says it may.
	retried bool
	// hopeless is set when the CLI would retry for minutes to no purpose.
	hopeless bool
}

type wordings struct{ status, login, limit, rate, overload *regexp.Regexp }

var wording = sync.OnceValue(func() wordings {
	return wordings{
		status: regexp.MustCompile(`(?i)(?:status|API error|HTTP|"code")\W{0,3}([45]\d\d)\b`),
		login: regexp.MustCompile(`(?i)not logged in|(log|sign) ?in again|/login|invalid.{0,12}(api.?key|credentials|grant)|unauthori[sz]ed|` +
			`api.?key.{0,12}(not valid|invalid|missing|expired)|token.{0,20}(expired|revoked|could not be refreshed)|missing environment variable|` +
			`organization has (been )?disabled|to use codex with your chatgpt plan`),
		limit: regexp.MustCompile(`(?i)usage.limit|hit your .{0,20}limit|(daily|weekly|monthly|hour|spend\w*) (limit|quota|cap)|limit (has been )?reached\W+(resets|\d{10})|` +
			`quota (will reset|exceeded)|insufficient.quota|exceeded your current quota|exhausted your|credit balance|out of (credits|extra usage)`),
		rate: regexp.MustCompile(`(?i)rate.?limit|too many requests|resource has been exhausted`),
		overload: regexp.MustCompile(`(?i)overloaded|at capacity|high (demand|load)|unavailable|error while reading the server response|` +
			`waiting for network|stream disconnected|connection (error|failed|refused|reset)|(unable to|cannot) connect|fetch failed|request timed out|` +
			`\b(ECONN[A-Z]+|ETIMEDOUT|ENOTFOUND|EAI_AGAIN|E(NET|HOST)UNREACH)\b|socket (hang up|disconnected)|API error: terminated|premature close|` +
			`empty or malformed response|without a finish reason`),
	}
})

// namesLimit passes over the denial in Claude Code's notice of a passing throttle.
func namesLimit(message string) bool {
	return wording().limit.MatchString(strings.ReplaceAll(message, "not your usage limit", ""))
}

func (e trouble) classify() FailureKind {
	w := wording()
	if match := w.status.FindStringSubmatch(e.message); e.status == 0 && match != nil {
		e.status, _ = strconv.Atoi(match[1])
	}
	switch {
	case e.kind != "":
		return e.kind
	case e.status == http.StatusPaymentRequired, namesLimit(e.message):
		return UsageLimit
	case e.status == http.StatusUnauthorized, e.status == http.StatusForbidden, w.login.MatchString(e.message):
		return BadLogin
	case e.status == http.StatusTooManyRequests, e.status >= http.StatusInternalServerError, w.rate.MatchString(e.message), w.overload.MatchString(e.message):
		return Overload
	}
	return cmp.Or(e.otherwise, Crash)
}

// failure judges an attempt that has ended. It returns nil for a success.
func (t *transcript) failure(exit attempt.Exit, p profile) *Failure {
	fail := func(kind FailureKind, format string, args ...any) *Failure {
		return &Failure{Kind: kind, Message: cmp.Or(p.name, "the agent") + " " + fmt.Sprintf(format, args...)}
	}
	e := t.trouble
	if exit.Reason == attempt.Stopped {
		e = t.gaveUp
	}
	if p.cli.explain != nil && exit.Reason == attempt.Exited && (e == nil || e.classify() == Crash) {
		if explained := p.cli.explain(exit.Code, t.stderr.lines()); explained != (trouble{}) {
			if e != nil {
				explained.message = cmp.Or(explained.message, e.message)
			}
			explained.message = cmp.Or(explained.message, http.StatusText(explained.status))
			e = &explained
		}
	}
	switch {
	case exit.Reason == attempt.Lost:
		return fail(Lost, "was cut off: %s", exit.Detail)
	case exit.Reason == attempt.Stopped && e == nil:
		return fail(Stopped, "was stopped")
	case exit.Reason == attempt.TimedOut && (e == nil || e.classify() == Crash):
		return fail(Timeout, "was still running after %s and was stopped: split the task, or raise limits.task in zoe.yaml", exit.Detail)
	case exit.Reason == attempt.Stalled && (e == nil || e.classify() == Crash):
		return fail(Stall, "printed nothing for %s and was stopped: if it needs longer, raise --stall-timeout or limits.stall in zoe.yaml", exit.Detail)
	case e == nil && exit.Code != 0:
		return fail(Crash, "%s", strings.TrimSuffix(fmt.Sprintf("exited with status %d: %s", exit.Code, lastLine(t.tail.lines())), ": "))
	case e == nil:
		return nil
	}
	said := strings.TrimSuffix(oneLine(e.message, 400), ".")
	kind := e.classify()
	if exit.Reason == attempt.Stalled && e.retried && wording().rate.MatchString(e.message) {
		kind = UsageLimit // Only a usage limit asks for so long a wait.
	}
	switch {
	case kind == BadLogin && t.label.Login != "" && t.label.Login != p.loginDigest():
		// Two agents refreshed one token at the same moment, and this one came second.
		return fail(Overload, "was refused (%s), but its login has been renewed since", said)
	case kind == BadLogin:
		return fail(kind, "has no valid login (%s): %s", said, p.cli.logIn)
	case kind == UsageLimit:
		f := fail(kind, "has reached its usage limit: %s", said)
		f.ResetAt = cmp.Or(e.resetAt, resetTime(e.message, exit.At.In(p.zone())))
		return f
	case kind == Overload:
		return fail(kind, "could not get an answer from its model: %s", said)
	}
	return fail(Crash, "failed: %s", said)
}
