package gateway

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// configReader collects what is wrong with a file: the first error, and all warnings.
type configReader struct {
	getenv   func(name string) (string, bool)
	err      error
	warnings []string
	unset    bool // a variable was missing
}

func (r *configReader) fail(where, format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("%s %s", where, fmt.Sprintf(format, args...))
	}
}

// tolerate makes a warning of what read finds wrong, and returns that. It is for keys to which hosts give other meanings.
func (r *configReader) tolerate(read func()) error {
	before := r.err
	r.err = nil
	read()
	problem := r.err
	r.err = before
	if problem != nil {
		r.warnings = append(r.warnings, problem.Error())
	}
	return problem
}

// fields reads one mapping. Case, "_" and "-" in the keys that it is asked for never matter.
type fields struct {
	*configReader
	node
	where string
	used  map[int]bool
}

func (r *configReader) fields(where string, n node) fields {
	if n.kind != mapping && n.kind != absent {
		r.fail(where, "must be an object")
		n = node{}
	}
	seen := map[string]bool{}
	for _, key := range n.keys {
		if seen[key] && !isRemark(key) {
			r.fail(where, "has %q twice", key)
		}
		seen[key] = true
	}
	return fields{r, n, where, map[int]bool{}}
}

// isRemark reports a key that stands in for a comment.
func isRemark(key string) bool {
	return strings.HasPrefix(key, "//") || strings.HasPrefix(key, "$") || strings.HasPrefix(key, "x-") || fold(key) == "comment"
}

func fold(word string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(word))
}

func (f fields) at(key string) string { return strings.TrimPrefix(f.where+"."+key, "the file.") }

// get returns the value under the first of the names that has one.
func (f fields) get(names ...string) (value node, where string) {
	for _, name := range names {
		for i, key := range f.keys {
			if fold(key) == fold(name) {
				f.used[i] = true
				if value.kind == absent {
					value, where = f.items[i], f.at(key)
				}
			}
		}
	}
	return value, where
}

func (f fields) object(names ...string) fields {
	value, where := f.get(names...)
	return f.fields(where, value)
}

func (r *configReader) scalar(where string, n node) string {
	if n.kind > scalar {
		r.fail(where, "must be a string")
	}
	return n.text
}

func (f fields) word(names ...string) string {
	value, where := f.get(names...)
	return strings.TrimSpace(f.scalar(where, value))
}

// list takes a lone string for a list of one.
func (f fields) list(names ...string) (list []string) {
	value, where := f.get(names...)
	switch value.kind {
	case scalar:
		return []string{value.text}
	case mapping:
		f.fail(where, "must be a list of strings")
	}
	for i, item := range value.items {
		list = append(list, f.scalar(fmt.Sprintf("%s[%d]", where, i), item))
	}
	return list
}

func (f fields) table(names ...string) map[string]string {
	inner, table := f.object(names...), map[string]string{}
	for i, key := range inner.keys {
		table[key] = f.scalar(inner.at(key), inner.items[i])
	}
	return table
}

func (f fields) flag(name string, usual bool) bool {
	word := strings.ToLower(f.word(name))
	i := slices.Index([]string{"false", "0", "no", "off", "true", "1", "yes", "on"}, word)
	if i < 0 && word != "" {
		f.fail(f.at(name), "must be true or false, not %q", word)
	}
	return i >= 4 || i < 0 && usual
}

// duration takes milliseconds, or a number with a unit.
func (f fields) duration(name string, usual time.Duration) time.Duration {
	word := f.word(name)
	if word == "" {
		return usual
	}
	d, err := time.ParseDuration(word)
	if number, notNumber := strconv.ParseFloat(word, 64); notNumber == nil && number >= 0 {
		d, err = time.Duration(min(number, 1e12)*float64(time.Millisecond)), nil
	}
	if err != nil || d < 0 {
		f.fail(f.at(name), "must be milliseconds or a time such as \"30s\", not %q", word)
	}
	if d == 0 {
		return usual
	}
	return d
}

// warnOfRest names the keys that were not asked for, since a misspelt blacklist would hide nothing.
func (f fields) warnOfRest() {
	for i, key := range f.keys {
		if !f.used[i] && !isRemark(key) {
			f.warnings = append(f.warnings, f.at(key)+" means nothing here and is ignored")
		}
	}
}

// expand replaces ${NAME}, ${env:NAME} and ${NAME:-default}, and notes the values that it put in.
func (f fields) expand(text string, values *[]string) string {
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "${")
		inner, after, closed := strings.Cut(rest, "}")
		if !closed {
			return out.String() + text
		}
		name, fallback, hasFallback := strings.Cut(strings.TrimPrefix(inner, "env:"), ":-")
		value, set := f.getenv(name)
		switch {
		case value == "" && hasFallback:
			value = fallback
		case !set:
			value, f.unset = "${"+inner+"}", true
			f.warnings = append(f.warnings, fmt.Sprintf("%s uses %s, which is not set and stays as written", f.where, value))
		case name != "HOME" && name != "PWD":
			*values = append(*values, value)
		}
		out.WriteString(before + value)
		text = after
	}
}
