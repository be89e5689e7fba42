//go:build real

package bot

import (
	"testing"

	"zoe/chat"
	"zoe/internal/pgtest"
)

func TestRealPostgreSQL(t *testing.T) {
	server := pgtest.Start(t)
	for name, test := range map[string]func(*world){
		"restarts": walk, "pruning": prunes, "cursors": catchesUp, "moves": follows, "slow channel": fallsBehind,
		"roles": rechecksRoles, "private chat": talksInPrivate, "unrecorded gate": defersAnAnswer, "refusals": fallsBack,
		"settling": func(w *world) {
			w.mention("ana", channel("C"), "an idea")
			if busy, err := w.store.Busy(w.t.Context(), string(chat.Slack)); !busy || err != nil {
				w.t.Errorf("Busy = %v, %v", busy, err)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			test(newWorld(t, func(w *world) { w.cfg.DatabaseURL = server.Database() }))
		})
	}
}
