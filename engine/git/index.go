package git

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// The layout of an index of version 2 or 3 (gitformat-index).
const (
	indexHeader   = 12
	entryStat     = 40
	entryMode     = 24
	extendedFlags = 0x40
	gitlinkMode   = 0o160000
)

// gitlink is a path that holds a commit of another repository.
type gitlink struct{ path, commit string }

// gitlinks lists those of the index. It is needed before every snapshot, where running
// `git ls-files` would cost as much again.
func (w *Worktree) gitlinks() (links []gitlink, err error) {
	name := filepath.Join(w.gitDir, "index")
	index, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(index, []byte("DIRC\x00\x00\x00")) || len(index) < indexHeader || index[7] > 3 {
		return nil, fmt.Errorf("%s is not an index of version 2 or 3", name)
	}
	rest, flags := index[indexHeader:], entryStat+w.clone.hashSize
	for range binary.BigEndian.Uint32(index[8:]) {
		start := flags + 2
		if len(rest) > flags && rest[flags]&extendedFlags != 0 {
			start += 2
		}
		path, _, ok := bytes.Cut(rest[min(start, len(rest)):], []byte{0})
		size := (start + len(path) + 8) &^ 7
		if !ok || size > len(rest) {
			return nil, fmt.Errorf("%s is cut short", name)
		}
		if binary.BigEndian.Uint32(rest[entryMode:]) == gitlinkMode {
			links = append(links, gitlink{string(path), hex.EncodeToString(rest[entryStat:flags])})
		}
		rest = rest[size:]
	}
	return links, nil
}

// excluding returns pathspecs that leave out exactly these paths. They are escaped globs, because
// `git add` fails when a literal one, even to exclude, lies in an ignored directory.
func excluding(paths []string) []string {
	specs := make([]string, len(paths))
	for i, path := range paths {
		var spec strings.Builder
		for _, c := range []byte(path) {
			if c != '/' {
				spec.WriteByte('\\')
			}
			spec.WriteByte(c)
		}
		specs[i] = ":(exclude,glob)" + spec.String()
	}
	return specs
}
