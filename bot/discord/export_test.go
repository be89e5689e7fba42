package discord

import "time"

var LoginWait = loginWait

func (a *Adapter) SetWatchdog(d time.Duration) { a.watchdog = d }
