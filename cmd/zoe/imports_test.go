package main_test

import (
	"os/exec"
	"strings"
	"testing"
)

// The bot and the engine meet only through the store, and a conversation is pure.
func TestImportDirection(t *testing.T) {
	t.Parallel()
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "zoe/...").Output()
	if err != nil || !strings.Contains(string(out), "zoe/conversation ") {
		t.Fatalf("listing packages: %v\n%s", err, out)
	}
	under := func(path string, roots ...string) bool {
		for _, root := range roots {
			if path == root || strings.HasPrefix(path, root+"/") {
				return true
			}
		}
		return false
	}
	pure := []string{"zoe/chat", "zoe/work", "zoe/internal/clip", "zoe/internal/prose"}
	for line := range strings.Lines(string(out)) {
		pkg, imports, _ := strings.Cut(strings.TrimSpace(line), " ")
		for imported := range strings.FieldsSeq(imports) {
			host, _, _ := strings.Cut(imported, "/")
			standard := host != "zoe" && !strings.Contains(host, ".")
			switch {
			case under(pkg, "zoe/bot") && under(imported, "zoe/engine"),
				under(pkg, "zoe/engine", "zoe/prompts") && under(imported, "zoe/bot", "zoe/chat", "zoe/conversation"),
				under(pkg, "zoe/store") && under(imported, "zoe/bot", "zoe/engine"),
				(pkg == "zoe/conversation" || under(pkg, pure...)) && !standard && !under(imported, pure...),
				under(imported, "github.com/riverqueue") && pkg != "zoe/store/jobs":
				t.Errorf("%s imports %s", pkg, imported)
			}
		}
	}
}
