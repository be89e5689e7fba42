package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"
)

// maxFileSize bounds what FS reads into memory.
const maxFileSize = 32 << 20

// FS returns the files of a commit or tree. Links are followed within it.
func (c *Clone) FS(ctx context.Context, commit string) fs.FS {
	return &treeFS{ctx: ctx, clone: c, commit: commit, dirs: map[string][]fs.DirEntry{}}
}

type treeFS struct {
	ctx    context.Context //nolint:containedctx // fs.FS has no other way to take one
	clone  *Clone
	commit string

	mu   sync.Mutex
	dirs map[string][]fs.DirEntry
}

func (t *treeFS) Stat(name string) (fs.FileInfo, error) {
	if !fs.ValidPath(name) {
		return nil, &fs.PathError{Op: "stat", Path: name, Err: fs.ErrInvalid}
	}
	if name == "." {
		return entry{name: ".", mode: fs.ModeDir}, nil
	}
	siblings, err := t.ReadDir(path.Dir(name))
	if err != nil {
		return nil, err
	}
	for _, sibling := range siblings {
		if sibling.Name() == path.Base(name) {
			return sibling.Info()
		}
	}
	return nil, &fs.PathError{Op: "stat", Path: name, Err: fs.ErrNotExist}
}

func (t *treeFS) ReadDir(name string) ([]fs.DirEntry, error) {
	info, err := t.Stat(name)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, &fs.PathError{Op: "readdir", Path: name, Err: fs.ErrNotExist}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if entries, ok := t.dirs[name]; ok {
		return entries, nil
	}
	tree := t.commit
	if name != "." {
		tree += ":" + name
	}
	out, err := t.clone.git(t.ctx, "ls-tree", "-z", "--long", tree)
	if err != nil {
		return nil, err
	}
	var entries []fs.DirEntry
	for _, row := range fields(out) {
		meta, base, _ := strings.Cut(row, "\t")
		columns := strings.Fields(meta) // mode, type, object, size
		e := entry{name: base}
		e.size, _ = strconv.ParseInt(columns[3], 10, 64) // "-" for a directory
		switch columns[1] {
		case "commit":
			continue
		case "tree":
			e.mode = fs.ModeDir
		}
		entries = append(entries, fs.FileInfoToDirEntry(e))
	}
	t.dirs[name] = entries
	return entries, nil
}

func (t *treeFS) Open(name string) (fs.File, error) {
	info, err := t.Stat(name)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return file{strings.NewReader(""), info}, nil
	}
	if info.Size() > maxFileSize {
		return nil, &fs.PathError{Op: "open", Path: name, Err: fmt.Errorf("larger than %d MB", maxFileSize>>20)}
	}
	cmd := t.clone.command("cat-file", "--batch=%(objecttype)", "--follow-symlinks", "-z")
	cmd.stdin = t.commit + ":" + name + "\x00"
	out, err := cmd.run(t.ctx)
	if err != nil {
		return nil, err
	}
	kind, content, _ := strings.Cut(out, "\n")
	if kind != "blob" {
		return nil, &fs.PathError{Op: "open", Path: name, Err: errors.Join(fs.ErrNotExist, errors.New("the link leads to no file in the repository"))}
	}
	return file{strings.NewReader(strings.TrimSuffix(content, "\n")), info}, nil
}

type file struct {
	io.Reader
	info fs.FileInfo
}

func (f file) Stat() (fs.FileInfo, error) { return f.info, nil }
func (file) Close() error                 { return nil }

type entry struct {
	name string
	size int64
	mode fs.FileMode
}

func (e entry) Name() string      { return e.name }
func (e entry) Size() int64       { return e.size }
func (e entry) Mode() fs.FileMode { return e.mode | 0o444 }
func (e entry) IsDir() bool       { return e.mode.IsDir() }
func (entry) ModTime() time.Time  { return time.Time{} }
func (entry) Sys() any            { return nil }
