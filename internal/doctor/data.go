package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"zoe/bot/web"
	"zoe/store"
)

// Free space below which builds fail, and below which they soon will.
const (
	diskFull = 256 << 20
	diskLow  = 2 << 30
)

func (d *Doctor) settings(context.Context) []Finding {
	if len(d.Config.Files) == 0 {
		return fine("Settings", "no file in "+d.Config.Dir+"; the environment and defaults apply")
	}
	first := d.Config.Files[0]
	if info, err := os.Stat(first); err == nil && info.Mode().Perm()&0o077 != 0 {
		text, _ := os.ReadFile(first) // it was read a moment ago
		for _, secret := range d.Config.Secrets() {
			if strings.Contains(string(text), secret) {
				return fault("Settings", "other users can read the tokens in "+first, "chmod 600 "+first)
			}
		}
	}
	return fine("Settings", strings.Join(d.Config.Files, ", "))
}

func (d *Doctor) disk(context.Context) []Finding {
	home := d.Config.Home
	var stat unix.Statfs_t
	err := os.MkdirAll(home, 0o700)
	if err == nil {
		err = errors.Join(unix.Access(home, unix.W_OK), unix.Statfs(home, &stat))
	}
	if err != nil {
		return fault("Disk", fmt.Sprintf("%s cannot be written: %v", home, err), "make it writable, or set ZOE_HOME")
	}
	free := float64(stat.Bavail) * float64(stat.Bsize)
	finding := Finding{Subject: "Disk", Detail: fmt.Sprintf("%.1f GiB free in %s", free/(1<<30), home)}
	if free < diskLow {
		finding.Fix, finding.Advice = "run `zoe cleanup`, or move ZOE_HOME to a larger disk", free >= diskFull
	}
	return []Finding{finding}
}

func (d *Doctor) database(ctx context.Context) []Finding {
	where, fix := "SQLite in "+filepath.Join(d.Config.Home, store.FileName), "do as the message says; if the file is damaged, restore a copy made by `zoe backup`"
	if d.Config.DatabaseURL != "" {
		where, fix = "PostgreSQL", "check that the server runs, and ZOE_DATABASE_URL"
	}
	st, err := store.Open(ctx, d.Config.Home, d.Config.DatabaseURL)
	if err != nil {
		return fault("Database", err.Error(), fix)
	}
	defer st.Close()
	grants, grantsErr := st.AllGrants(ctx)
	dead, deadErr := st.DeadLetters(ctx, 1)
	if err := cmp.Or(st.Verify(ctx), grantsErr, deadErr); err != nil {
		return fault("Database", err.Error(), fix)
	}
	findings := append(fine("Database", where), d.access(grants)...)
	if len(dead) > 0 && time.Since(dead[0].At) < 24*time.Hour {
		findings = append(findings, advice("Messages", fmt.Sprintf("one could not be sent to %s: %s", dead[0].Lane, dead[0].Cause),
			"check that Zoe may post there")...)
	}
	return findings
}

func (d *Doctor) dashboard(context.Context) []Finding {
	if d.Config.HTTP.Addr == "" {
		return fine("Dashboard", "off")
	}
	link := web.Link(d.Config.HTTP, "")
	if d.Serving {
		return fine("Service", "running; `zoe dashboard` signs you in at "+link)
	}
	listener, err := net.Listen("tcp", d.Config.HTTP.Addr)
	if err != nil {
		return fault("Dashboard", err.Error(), "set ZOE_HTTP_ADDR to a free port, or to off")
	}
	defer listener.Close()
	return fine("Dashboard", link+", once `zoe serve` runs")
}
