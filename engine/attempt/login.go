package attempt

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"zoe/internal/redact"
)

const (
	mirrorEvery  = 200 * time.Millisecond
	maxLoginSize = 1 << 20
	// minTokenLength tells a token from a date or a plan's name.
	minTokenLength = 16
)

// Login is a JSON file of tokens that the program refreshes as it runs. The program gets a copy.
// A refreshed token is written back, and reaches the copies of other attempts, because using a
// refresh token voids it. Nothing else is written back: some of these files can name code to run.
type Login struct {
	// Path is the user's own file, and Name the copy's place in the private directory.
	Path, Name string
	// Sections, if any, are the only top-level keys that are copied.
	Sections []string
	// Tokens are the keys, at any depth, whose values may be written back.
	Tokens []string
}

// document is a JSON object of unknown shape.
type document = map[string]any

// Secrets returns the tokens in the user's file, and none if it is missing or holds no login.
func (l Login) Secrets() []string {
	doc, _ := readDocument(os.OpenFile, l.Path)
	return l.secrets(l.share(doc))
}

func (l Login) secrets(doc document) []string {
	var found []string
	for _, key := range slices.Sorted(maps.Keys(doc)) {
		switch value := doc[key].(type) {
		case document:
			found = append(found, l.secrets(value)...)
		case string:
			if _, err := time.Parse(time.RFC3339, value); err != nil && slices.Contains(l.Tokens, key) && len(value) >= minTokenLength {
				found = append(found, value)
			}
		}
	}
	return found
}

// share returns the part of the user's file that the program may see.
func (l Login) share(doc document) document {
	part := maps.Clone(doc)
	maps.DeleteFunc(part, func(key string, _ any) bool { return len(l.Sections) > 0 && !slices.Contains(l.Sections, key) })
	return part
}

// refresh gives doc the tokens that changed between base and mine, unless another attempt changed them first.
func (l Login) refresh(doc, base, mine document) (changed bool) {
	for key, was := range base {
		if section, ok := was.(document); ok {
			docSection, _ := doc[key].(document)
			mySection, _ := mine[key].(document)
			changed = l.refresh(docSection, section, mySection) || changed
		} else if slices.Contains(l.Tokens, key) && isToken(was) && isToken(mine[key]) && mine[key] != was && doc[key] == was {
			doc[key], changed = mine[key], true
		}
	}
	return changed
}

// isToken is false for the blanks that a CLI leaves when it logs out after a refused refresh.
func isToken(value any) bool {
	switch v := value.(type) {
	case string:
		return v != ""
	case json.Number:
		return v != "0"
	}
	return false
}

// loginMirror keeps one copy in step with the user's file. A nil one does nothing.
type loginMirror struct {
	Login
	private  *os.Root
	redactor *redact.Redactor
	mu       sync.Mutex
	// base is what both held when they last agreed.
	base document
}

func mirrorLogin(l Login, private *os.Root, r *redact.Redactor) (*loginMirror, error) {
	var err error
	// Replacing a link would leave the file that it points to with a void token.
	if l.Path, err = filepath.EvalSymlinks(l.Path); err != nil {
		return nil, err
	}
	m := &loginMirror{Login: l, private: private, redactor: r}
	err = m.exchange()
	return m, err
}

func (m *loginMirror) ticks() <-chan time.Time {
	if m == nil {
		return nil
	}
	return time.Tick(mirrorEvery)
}

func (m *loginMirror) sync() {
	if m != nil {
		_ = m.exchange() // Either file may be half written; the next call sees it whole.
	}
}

func (m *loginMirror) close() {
	if m.sync(); m != nil {
		_ = m.private.Close()
	}
}

func (m *loginMirror) exchange() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	dir, err := os.Open(filepath.Dir(m.Path))
	if err != nil {
		return err
	}
	defer dir.Close()
	if err := unix.Flock(int(dir.Fd()), unix.LOCK_EX); err != nil {
		return fmt.Errorf("locking %s: %w", dir.Name(), err)
	}
	doc, err := readDocument(os.OpenFile, m.Path)
	if err != nil {
		return err
	}
	mine, _ := readDocument(m.private.OpenFile, m.Name)
	m.redactor.Add(m.secrets(m.share(doc))...)
	refreshed := m.refresh(doc, m.base, mine)
	shared := m.share(doc)
	if refreshed {
		m.redactor.Add(m.secrets(shared)...)
		if err := m.writeBack(doc); err != nil {
			return err
		}
	}
	if !reflect.DeepEqual(shared, m.base) && !reflect.DeepEqual(shared, mine) {
		if err := writeDocument(m.private, m.Name, shared); err != nil {
			return err
		}
	}
	m.base = shared
	return nil
}

func (m *loginMirror) writeBack(doc document) error {
	root, err := os.OpenRoot(filepath.Dir(m.Path))
	if err != nil {
		return err
	}
	return errors.Join(writeDocument(root, filepath.Base(m.Path), doc), root.Close())
}

func readDocument(open func(string, int, os.FileMode) (*os.File, error), name string) (document, error) {
	f, err := open(name, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	var doc document
	decoder := json.NewDecoder(io.LimitReader(f, maxLoginSize))
	decoder.UseNumber()
	if err := decoder.Decode(&doc); err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	return doc, nil
}

func writeDocument(root *os.Root, name string, doc document) error {
	var buf bytes.Buffer
	if err := json.NewEncoder(&buf).Encode(doc); err != nil {
		return err
	}
	return replaceFile(root, name, buf.Bytes())
}
