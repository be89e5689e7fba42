package engine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"

	"zoe/engine/project"
)

// manifests are the files whose change makes a slot's set-up stale.
var manifests = append([]string{
	"package.json", "package-lock.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock", "go.mod", "go.sum", "Cargo.lock",
	"pyproject.toml", "setup.py", "setup.cfg", "uv.lock", "poetry.lock", "Gemfile.lock", "composer.lock",
}, project.RequirementFiles...)

func setupMarker(slotPath string) string { return slotPath + ".setup" }

// setUp runs the repository's set-up command in a new slot, and again when its dependencies change.
// messy says that it left files which git does not ignore, and which a reset would remove.
func (r *run) setUp(ctx context.Context, taskID string, s slot) (failure *failedCheck, messy bool, err error) {
	if r.spec.Setup == "" || !exists(s, r.spec.Setup) {
		return nil, false, nil
	}
	state := files(s, func(fsys fs.FS) string {
		hash := sha256.New()
		for _, name := range manifests {
			if info, err := fs.Stat(fsys, name); err == nil && info.Mode().IsRegular() {
				content, _ := fs.ReadFile(fsys, name) // an unreadable one fails the set-up itself
				hash.Write(content)
			}
		}
		return fmt.Sprintf("%x %s", hash.Sum(nil), r.spec.Setup)
	})
	if done, _ := os.ReadFile(setupMarker(s.Path)); string(done) == state {
		return nil, false, nil
	}
	if err := os.RemoveAll(setupMarker(s.Path)); err != nil {
		return nil, false, err
	}
	if failure, err = r.shell(ctx, taskID, s, r.spec.Setup); err != nil {
		return nil, false, err
	}
	if failure != nil {
		failure.command = ""
		return failure, true, nil
	}
	dirt, err := s.Dirt(ctx)
	if err == nil && !dirt.Untracked {
		err = os.WriteFile(setupMarker(s.Path), []byte(state), 0o600)
	}
	return nil, !dirt.Clean(), err
}
