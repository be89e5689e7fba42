//go:build real

package planner_test

import (
	"bytes"
	"image"
	"image/png"
	"maps"
	"path"
	"regexp"
	"strings"
	"testing"

	"zoe/internal/modeltest"
	"zoe/internal/zoetest"
	"zoe/work"
)

func TestRealCLIsSeeAScreenshotAndCorrectTheirPRD(t *testing.T) {
	var screenshot bytes.Buffer
	if err := png.Encode(&screenshot, image.NewGray(image.Rect(0, 0, 16, 16))); err != nil {
		t.Fatal(err)
	}
	for _, cli := range modeltest.CLIs() {
		t.Run(cli, func(t *testing.T) {
			// Some CLIs leave ignored files unread.
			o := newOffice(t, zoetest.Files{".gitignore": "*.png\n"})
			model := modeltest.New(t, func(r modeltest.Request) modeltest.Reply {
				switch {
				case strings.Contains(r.Text, `"T9", which is not an earlier task`):
					return modeltest.Reply{Answer: zoetest.PRDAnswer}
				case r.Turn == 0:
					// Two of the CLIs start elsewhere, and their prompt says where the repository is.
					root := append(regexp.MustCompile(`working directory but in (\S+)\. `).FindStringSubmatch(r.Text), "", "")[1]
					return modeltest.Reply{Read: path.Join(root, "zoe-attachments/1-shot.png")}
				}
				return modeltest.Reply{Answer: strings.Replace(zoetest.PRDAnswer, `["T1"]`, `["T9"]`, 1)}
			})
			maps.Copy(o.cfg.Env, model.Install(t, cli, o.Home, o.Bin))
			o.start()

			request := about(work.WritePRD)
			request.Brief.Uploads = []work.Upload{o.upload("shot.png", screenshot.String())}
			wantText(t, o.answer(request).Proposal.Spec.PRD, "T2 Show the greeting (after: T1; size: M)")
			// The scripted Codex reads through its shell, so it gets the bytes rather than an image.
			if seen := model.Requests()[1].Text; !strings.Contains(seen, "iVBORw0KGgo") && (cli != "codex" || !strings.Contains(seen, "IHDR")) {
				t.Errorf("the screenshot did not reach the model:\n%s", model.Requests()[1].Body)
			}
		})
	}
}
