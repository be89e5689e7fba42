package conversation

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"zoe/work"
)

func TestSloppyTypingIsUnderstood(t *testing.T) {
	for tidy, sloppy := range map[string][]string{
		"approve":         {"Approve.", "APPROVE!!", "approve,", "`approve`", "*approve*", "**Approve**.", "“approve”", "ａｐｐｒｏｖｅ", "批准。", "，批准！", "[Approve and build]"},
		"later":           {"Approve, start later.", "approve，later"},
		"B":               {"b.", "B)", "(b)", "Ｂ", "ｂ。", "`B`", "B !"},
		"1C 2B":           {"1c, 2b.", "１Ｃ，２Ｂ", "1C、2B", "1. c\n2. b", "1) C 2) B", "1:c; 2:b", "1c2b"},
		"changes: 小一点":    {"Changes：小一点", "`changes: 小一点`", "change :小一点"},
		"steer 用它。":       {"Steer：用它。", "steer:　用它。"},
		"status":          {"Status?", "status？", "status.", "/status", "status ?"},
		"help":            {"Help!", "help?"},
		"cancel":          {"Cancel.", "ｃａｎｃｅｌ", "cancel !"},
		"pause":           {"Stop!"},
		"reject: too big": {"Reject：too big", "拒绝: too big"},
		"skip T2":         {"Skip T2.", "skip `T2`", "`skip T2`", "skip　Ｔ２"},
	} {
		want := Parse(tidy)
		if want.Name == "" && want.Picks == nil {
			t.Fatalf("%q is not understood", tidy)
		}
		for _, text := range sloppy {
			if diff := cmp.Diff(want, Parse(text)); diff != "" {
				t.Errorf("%q is not %q:\n%s", text, tidy, diff)
			}
		}
	}
}

func TestDoubtAndChatterAreNotCommands(t *testing.T) {
	for _, text := range []string{
		"approve?", "批准？", "approve...", "approve…", "~approve~", "不批准", "cancel?", "B?", ":D", "D:", "a b", "ok", "2 bad", "3d!?", "`approve` or `reject`", ".",
	} {
		if c := Parse(text); c.Name != "" || c.Picks != nil {
			t.Errorf("%q is read as %+v", text, c)
		}
	}
}

func TestCourtesyStartsNoInterview(t *testing.T) {
	for _, text := range []string{"Hi!", "hello?", "Thanks.", "ok", "谢谢！"} {
		if s := newScript(t, ana).mention(ana, text).said("Tell me what to build").inert(); s.state.Live() {
			t.Errorf("%q left a live conversation", text)
		}
	}
	newScript(t, ana).mention(ana, "hi, add a limiter").request(work.Interview)
	if got := atQuestion(t, ana).mention(ana, "yes").state.Brief.Answers; len(got) != 1 {
		t.Errorf("answers = %+v", got)
	}
}

func TestAwaitedTextMayLookLikeACommand(t *testing.T) {
	for _, text := range []string{"split T2", "skip T1.", "retry 3 times", "Retry", "stop"} {
		got := atGate2(t, ana).click(ana, "Request changes").types(ana, text).request(work.WritePRD).Brief.Feedback
		if len(got) != 1 || got[0] != text {
			t.Errorf("%q became %q", text, got)
		}
	}
	if got := atGate2(t, ana).types(ana, "changes").types(ana, "changes: smaller").request(work.WritePRD).Brief.Feedback; got[0] != "smaller" {
		t.Errorf("feedback = %q", got)
	}
}

func TestAnAnswerInOwnWordsKeepsItsOptions(t *testing.T) {
	got := atQuestion(t, ana).mention(ana, "B, but log it").types(ana, "A").request(work.Probe).Brief.Answers
	if got[0].Answer != "B, but log it" || !strings.Contains(got[0].Offered, "**B.** Answer 503") || got[1].Offered != "" {
		t.Errorf("answers = %+v", got)
	}
}

func TestRejectMayComeWithItsReason(t *testing.T) {
	atGate2(t, ana).types(ana, "reject: too big").said("Rejected by ana. too big", "Understood.")
}

func TestWhoeverIsStillTypingLearnsThatAColleagueWasQuicker(t *testing.T) {
	const settled = "settled meanwhile"
	atQuestion(t, ana).types(ana, "other").types(ben, "A").said("pings ana", settled)
	atGate2(t, ana).click(ana, "Request changes").click(ben, "Approve and build").said("pings ana", settled)
	if got := transcript(atGate1(t, ana).types(ana, "changes").types(ana, "cancel").last.Posts); strings.Contains(got, settled) {
		t.Errorf("ana was told of her own act:\n%s", got)
	}
}
