package review

import (
	"strings"
	"testing"
)

const renamed = `diff --git a/old name b/new name
similarity index 80%
rename from old name
rename to new name
index 1111111..2222222 100644
--- a/old name
+++ b/new name
@@ -7,2 +9,2 @@ func f(a +1) {
 kept
--- removed
+++ added
\ No newline at end of file
diff --git a/logo.png b/logo.png
index 3333333..4444444 100644
Binary files a/logo.png and b/logo.png differ
`

func TestPatchIsReadByHunk(t *testing.T) {
	t.Parallel()
	d := parsePatch(renamed)
	for line, want := range map[int]bool{8: false, 9: true, 10: true, 11: false} {
		if d.shows("new name", line) != want {
			t.Errorf("line %d: want %v", line, want)
		}
	}
	d.paths = []string{"logo.png", "new name", "old name"}
	if text, unshown := d.forPrompt(); !strings.Contains(text, "\n   10 +++ added\n") || len(unshown) > 0 {
		t.Errorf("left out %q of:\n%s", unshown, text)
	}
}

func TestDigestIgnoresOnlyWhereEditsFall(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		old, with string
		same      bool
	}{{"-7,2 +9,2", "-70,2 +72,2", true}, {"2222222", "5555555", true}, {"++ added", "++ other", false}, {"4444444", "5555555", false}} {
		if same := parsePatch(strings.Replace(renamed, c.old, c.with, 1)).Digest == parsePatch(renamed).Digest; same != c.same {
			t.Errorf("%q for %q: same is %v", c.with, c.old, same)
		}
	}
}

func FuzzPatch(f *testing.F) {
	f.Add(renamed)
	f.Add("diff --git \"a/\\303\" \"b/\\303\"\n@@ \n+")
	f.Fuzz(func(t *testing.T, patch string) {
		if text, _ := parsePatch(patch).forPrompt(); len(text) > maxShown {
			t.Errorf("%d bytes", len(text))
		}
	})
}
