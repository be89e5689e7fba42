package chattest

import (
	"io"

	"github.com/sirupsen/logrus"
)

// Quiet is a log that goes nowhere.
func Quiet() *logrus.Entry {
	log := logrus.New()
	log.SetOutput(io.Discard)
	return logrus.NewEntry(log)
}
