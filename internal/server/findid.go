package server

import (
	"bytes"
	"encoding/json"
	"unicode/utf8"
)

// maxToken is the longest key or id that an idFinder keeps.
const maxToken = 1024

// idFinder picks the request id out of a message that is too large or too
// broken to decode, so that the host need not wait for a timeout. Some clients
// put the id last, so it reads all of the message, in constant memory.
type idFinder struct {
	depth    int
	inString bool
	escaped  bool
	token    []byte // the top-level key or value being read
	key      string
	origin
}

// origin is what can be told of such a message.
type origin struct {
	id      json.RawMessage // nil if there is no usable one
	isReply bool
}

func originOf(message []byte) origin {
	var finder idFinder
	finder.scan(message)
	return finder.origin
}

func (f *idFinder) scan(part []byte) {
	for _, b := range part {
		switch {
		case f.escaped:
			f.escaped = false
		case f.inString:
			f.escaped, f.inString = b == '\\', b != '"'
		case b == '"':
			f.inString = true
		case b == '{' || b == '[':
			f.depth++
			continue
		case b == '}' || b == ']':
			f.endValue()
			f.depth--
			continue
		case b == ',':
			f.endValue()
			continue
		case b == ':':
			f.endKey()
			continue
		}
		if f.depth == 1 && len(f.token) <= maxToken {
			f.token = append(f.token, b)
		}
	}
}

func (f *idFinder) endKey() {
	if f.depth == 1 {
		f.key, f.token = string(bytes.TrimSpace(f.token)), f.token[:0]
		f.isReply = f.isReply || f.key == `"result"` || f.key == `"error"`
	}
}

func (f *idFinder) endValue() {
	if f.depth != 1 {
		return
	}
	if value := bytes.TrimSpace(f.token); f.key == `"id"` && len(f.token) <= maxToken && isID(value) {
		f.id = bytes.Clone(value)
	}
	f.key, f.token = "", f.token[:0]
}

func isID(value []byte) bool {
	if !utf8.Valid(value) || !json.Valid(value) {
		return false
	}
	return value[0] == '"' || value[0] == '-' || ('0' <= value[0] && value[0] <= '9')
}
