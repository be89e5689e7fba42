package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"zoe/engine/prd"
)

// readTaskFile reads a file on disk or, failing that, the path of that name in the base commit.
func (a *app) readTaskFile(ctx context.Context, t *target, file, name string) error {
	t.path = pathInside(t.repo, file)
	var source io.ReadCloser
	source, err := os.Open(file)
	if errors.Is(err, fs.ErrNotExist) && filepath.IsLocal(name) {
		t.path = filepath.ToSlash(filepath.Clean(name))
		var files fs.FS
		if files, err = a.baseFiles(ctx, t); err == nil {
			source, err = files.Open(t.path)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no task file %s; name one, write one with `zoe init`, or use `zoe do TEXT`", name)
	}
	if err != nil {
		return err
	}
	defer source.Close() //nolint:errcheck // read-only
	if t.prd, err = readTasks(source, name); err != nil {
		return err
	}
	// Git may have converted the line endings for this checkout, and every line would then be a change.
	if crlf := []byte("\r\n"); bytes.Contains(t.prd, crlf) && len(t.prd) <= prd.MaxBytes {
		if files, err := a.baseFiles(ctx, t); err == nil {
			if committed, err := fs.ReadFile(files, t.path); err == nil && !bytes.Contains(committed, crlf) {
				t.prd = bytes.ReplaceAll(t.prd, crlf, []byte("\n"))
			}
		}
	}
	return nil
}

// readTasks reads one byte past the limit, for the parser to refuse.
func readTasks(source io.Reader, name string) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(source, prd.MaxBytes+1))
	if errors.Is(err, syscall.EISDIR) {
		return nil, fmt.Errorf("%s is a directory; name one task file in it", name)
	}
	return text, err
}

func (a *app) baseFiles(ctx context.Context, t *target) (fs.FS, error) {
	clone, err := a.clones.Open(ctx, t.repo)
	if err != nil {
		return nil, err
	}
	return clone.FS(ctx, t.base), clone.Ensure(ctx, t.base)
}

// pathInside says where in the repository a task file is ticked: where a link to it leads, else
// where it lies, and for a file from elsewhere at the top.
func pathInside(repo, file string) string {
	// What is missing shows when the file is opened.
	abs, _ := filepath.Abs(file)
	linked, _ := filepath.EvalSymlinks(abs)
	dir, _ := filepath.EvalSymlinks(filepath.Dir(abs))
	for _, place := range []string{linked, filepath.Join(dir, filepath.Base(abs))} {
		if inside, err := filepath.Rel(repo, place); err == nil && filepath.IsLocal(inside) && !strings.HasPrefix(inside, ".git/") {
			return filepath.ToSlash(inside)
		}
	}
	return filepath.Base(file)
}
