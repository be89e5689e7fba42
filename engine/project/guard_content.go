package project

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"

	"golang.org/x/sync/errgroup"
)

const (
	maxNewFile = 5 << 20
	// maxInspected is the largest file that is read. A larger one cannot be searched for secrets.
	maxInspected = 32 << 20
	readers      = 4
)

// content is what the guards need to know of a file.
type content struct {
	size          int64
	markers, keys int
	secret        bool
	// text is kept for tests alone.
	text string
	err  error
}

func examine(fsys fs.FS, name string, hasSecret func([]byte) bool) content {
	info, err := fs.Lstat(fsys, name)
	if err != nil {
		return content{err: err}
	}
	c := content{size: info.Size()}
	if c.size > maxInspected || !info.Mode().IsRegular() {
		return c
	}
	data, err := fs.ReadFile(fsys, name)
	// A link that leads nowhere has no content.
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.err = err
	}
	c.secret = hasSecret != nil && hasSecret(data)
	for line := range bytes.Lines(data) {
		// "=======" alone is also a Markdown underline.
		if bytes.HasPrefix(line, []byte("<<<<<<< ")) || bytes.HasPrefix(line, []byte(">>>>>>> ")) {
			c.markers++
		}
		if line = bytes.TrimSpace(line); bytes.HasPrefix(line, []byte("-----BEGIN ")) && bytes.HasSuffix(line, []byte("PRIVATE KEY-----")) {
			c.keys++
		}
	}
	if isTest(name) {
		c.text = plainText(data)
	}
	return c
}

// guardContents reads what was added or changed, and returns the text of the tests among it.
func (in *inspection) guardContents(changes []Change) (tests map[string]string) {
	contents := make([]content, len(changes))
	var group errgroup.Group
	group.SetLimit(readers)
	for i, c := range changes {
		if c.Status != 'D' && !c.Submodule {
			group.Go(func() error {
				contents[i] = examine(in.After, c.Path, in.HasSecret)
				return nil
			})
		}
	}
	_ = group.Wait() // each file's error is in its content
	tests = map[string]string{}
	for i, c := range changes {
		in.guardContent(c, contents[i])
		if contents[i].text != "" {
			tests[c.Path] = contents[i].text
		}
	}
	return tests
}

func (in *inspection) guardContent(c Change, now content) {
	fault := func(format string, args ...any) { in.Faults = append(in.Faults, fmt.Sprintf(format, args...)) }
	if now.err != nil {
		fault("changes %s, which could not be inspected: %v", c.Path, now.err)
		return
	}
	var old content
	if c.Status != 'A' && (now.markers > 0 || now.keys > 0 || now.size > maxNewFile) {
		old = examine(in.Before, c.Path, nil)
	}
	if in.HasSecret != nil && in.HasSecret([]byte(c.Path)) {
		fault("has one of Zoe's or the agent's secrets in a file name")
	} else if now.secret {
		fault("has one of Zoe's or the agent's secrets in %s", c.Path)
	}
	if now.markers > old.markers {
		fault("leaves conflict markers in %s", c.Path)
	}
	if now.keys > old.keys {
		in.refuse(c.Path, "adds the key file %s", c.Path)
	}
	if now.size > maxNewFile && old.size <= maxNewFile {
		in.refuse(c.Path, "adds %s, which is over %d MB", c.Path, maxNewFile>>20)
	}
}
