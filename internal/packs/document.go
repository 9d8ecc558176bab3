package packs

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/agentic/agentic/internal/textfile"
)

const (
	maxFileMiB     = 4
	maxBrackets    = 100_000 // bounds the parser's recursion
	maxName        = 128
	maxDescription = 1024
)

// plain returns text as UTF-8 with LF endings, however an editor saved it.
func plain(raw []byte) (string, error) {
	text, ok := textfile.Plain(raw)
	if !ok {
		return "", errors.New("it is not text")
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"), nil
}

// decode reads JSON that may have comments and trailing commas, and returns it without them.
func decode(raw []byte, into any) ([]byte, error) {
	text, err := plain(raw)
	switch {
	case err != nil:
		return nil, err
	case strings.TrimSpace(text) == "":
		return nil, errors.New("it is empty")
	case strings.Count(text, "[")+strings.Count(text, "{") > maxBrackets:
		return nil, errors.New("it has too many lists and objects")
	}
	standard, err := hujson.Standardize([]byte(text + "\n"))
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	err = json.Unmarshal(standard, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		where, want := "it", "an object"
		if wrong.Field != "" {
			where = fmt.Sprintf("%q", wrong.Field)
		}
		switch wrong.Type.Kind() {
		case reflect.String:
			want = "a string"
		case reflect.Bool:
			want = "true or false"
		}
		err = fmt.Errorf("%s must be %s, but is of the type %s", where, want, wrong.Value)
	}
	return standard, err
}

// many is a list for which its only element may stand.
type many[T any] []T

func (m *many[T]) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("[")) && string(data) != "null" {
		data = fmt.Appendf(nil, "[%s]", data)
	}
	return json.Unmarshal(data, (*[]T)(m))
}

// loose is a string or a number, as versions are written.
type loose string

func (l *loose) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(l)) != nil {
		*l = loose(data)
	}
	return nil
}
