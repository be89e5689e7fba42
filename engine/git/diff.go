package git

import (
	"context"
	"strconv"
	"strings"
)

const submoduleMode = "160000"

// Change is one path that differs between two trees.
type Change struct {
	Path string
	// Status is A, M, D or T. A rename is a D and an A.
	Status                 byte
	Submodule, ModeChanged bool
	Added, Removed         int
}

// Changes compares two commits or trees.
func (c *Clone) Changes(ctx context.Context, from, to string) ([]Change, error) {
	out, err := c.git(ctx, "diff-tree", "-r", "-z", "--raw", "--numstat", "--no-renames", from, to)
	if err != nil {
		return nil, err
	}
	// Each path has two raw fields, and after all of those, one field of counts.
	rows := fields(out)
	changes := make([]Change, len(rows)/3)
	for i := range changes {
		raw := strings.Fields(rows[2*i]) // :old mode, new mode, old object, new object, status
		change := Change{Path: rows[2*i+1], Status: raw[4][0], Submodule: raw[1] == submoduleMode, ModeChanged: raw[0][1:] != raw[1]}
		counts := strings.SplitN(rows[2*len(changes)+i], "\t", 3)
		change.Added, _ = strconv.Atoi(counts[0]) // "-" for a binary file
		change.Removed, _ = strconv.Atoi(counts[1])
		changes[i] = change
	}
	return changes, nil
}

// Diff returns the patch between two commits, without the excluded paths, cut at limit bytes.
func (c *Clone) Diff(ctx context.Context, from, to string, limit int, exclude ...string) (patch string, cut bool, err error) {
	out := &capped{room: limit}
	cmd := c.command(append([]string{"diff-tree", "-r", "-p", "-M", "--no-color", "--end-of-options", from, to, "--"}, excluding(exclude)...)...)
	cmd.stdout = out
	_, err = cmd.run(ctx)
	return strings.ToValidUTF8(out.text.String(), "\uFFFD"), out.cut, err
}

// capped keeps the start of what is written to it.
type capped struct {
	text strings.Builder
	room int
	cut  bool
}

func (c *capped) Write(p []byte) (int, error) {
	n := min(len(p), c.room)
	c.text.Write(p[:n])
	c.room -= n
	c.cut = c.cut || n < len(p)
	return len(p), nil
}
