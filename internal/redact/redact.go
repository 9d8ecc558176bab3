// Package redact keeps known keys and passwords out of text that a model or a log will see.
package redact

import (
	"cmp"
	"errors"
	"net/url"
	"slices"
	"strings"
)

// Mask says how secrets are hidden.
type Mask struct {
	// Mark stands in place of each secret. It is "***" if empty.
	Mark string
	// Shortest is the length below which a secret is taken for a placeholder, which may be any word, and left alone.
	Shortest int
}

// KeyLength is the usual Shortest. No real key is shorter.
const KeyLength = 8

// Keys hides the keys of at least KeyLength bytes with "***".
func Keys(text string, keys ...string) string { return Mask{Shortest: KeyLength}.Hide(text, keys...) }

// Hide replaces each of the secrets in text. The longest goes first, since one may hold another.
func (m Mask) Hide(text string, secrets ...string) string {
	for _, secret := range slices.SortedFunc(slices.Values(secrets), func(a, b string) int { return len(b) - len(a) }) {
		if secret != "" && len(secret) >= m.Shortest {
			text = strings.ReplaceAll(text, secret, cmp.Or(m.Mark, "***"))
		}
	}
	return text
}

// WithoutURL leaves the URL out of an error, since it may hold a key.
func WithoutURL(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	return err
}
