package work

import (
	"crypto/sha256"
	"encoding/hex"
)

// Digest names a text's content, such as a revision of a task file in the audit trail.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:6])
}
