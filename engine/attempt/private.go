package attempt

import (
	"crypto/rand"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"zoe/internal/redact"
)

const privatePrefix = "zoe-agent-"

// Private is a directory that exists only while the attempt runs. The zero value asks for none.
type Private struct {
	// Dir comes from NewPrivateDir.
	Dir string
	// Files are its first contents, by relative path.
	Files map[string]string
	// Login, if set, is mirrored into it.
	Login *Login
}

// NewPrivateDir names a directory for Private. On Linux it is in memory, since an agent's state holds its login.
func NewPrivateDir() string {
	return filepath.Join(memoryDir(), privatePrefix+rand.Text())
}

func (p Private) create(r *redact.Redactor) (*loginMirror, error) {
	if p.Dir == "" {
		return nil, nil
	}
	if err := os.Mkdir(p.Dir, 0o700); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(p.Dir)
	if err != nil {
		return nil, err
	}
	for name, content := range p.Files {
		if err := replaceFile(root, name, []byte(content)); err != nil {
			return nil, err
		}
	}
	if p.Login == nil {
		return nil, root.Close()
	}
	return mirrorLogin(*p.Login, root, r)
}

// replaceFile never writes through a link or into a pipe that the program left under that name.
func replaceFile(root *os.Root, name string, data []byte) error {
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	temp := name + "." + rand.Text()
	err := root.WriteFile(temp, data, 0o600)
	if err == nil {
		err = root.Rename(temp, name)
	}
	if err != nil {
		_ = root.Remove(temp)
	}
	return err
}

func removePrivate(dir string) {
	if !strings.HasPrefix(filepath.Base(dir), privatePrefix) || os.RemoveAll(dir) == nil {
		return
	}
	// The program left a directory that cannot be written to.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // A directory needs its search bit.
		}
		return nil
	})
	_ = os.RemoveAll(dir)
}
