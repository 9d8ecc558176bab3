package outline

import (
	"path"
	"strings"
)

// Known lists the languages that have outlines, for messages.
const Known = "Go, TypeScript, JavaScript, Python, Rust, Java, C, C++, C#, Kotlin, Swift, PHP, Ruby and Markdown"

type family uint8

const (
	golang family = iota
	script
	python
	rust
	java
	clang
	csharp
	kotlin
	swift
	php
	ruby
	markdown
)

// Language says how to read a kind of file.
type Language struct {
	family family
	jsx    bool
}

// For returns the language of a file, by its name or else by the interpreter on
// the first line of head, which may be empty. It is nil for any other file.
func For(name, head string) *Language {
	base := strings.ToLower(path.Base(name))
	kind := strings.TrimPrefix(path.Ext(base), ".")
	if kind == "" {
		if base == "rakefile" || base == "gemfile" {
			kind = "rb"
		}
		if line, ok := strings.CutPrefix(head, "#!"); ok {
			line, _, _ = strings.Cut(line, "\n")
			for _, program := range []string{"python", "ruby", "node", "php"} {
				if strings.Contains(line, program) {
					kind = "!" + program
				}
			}
		}
	}
	switch kind {
	case "go":
		return &Language{family: golang}
	case "ts", "mts", "cts":
		return &Language{family: script}
	case "js", "mjs", "cjs", "jsx", "tsx", "!node":
		return &Language{family: script, jsx: true}
	case "py", "pyi", "pyw", "pyx", "bzl", "!python":
		return &Language{family: python}
	case "rs":
		return &Language{family: rust}
	case "java":
		return &Language{family: java}
	case "c", "h", "cc", "cpp", "cxx", "c++", "hh", "hpp", "hxx", "h++", "inl", "ipp", "tcc", "cu", "cuh", "ino", "cppm":
		return &Language{family: clang}
	case "cs":
		return &Language{family: csharp}
	case "kt", "kts":
		return &Language{family: kotlin}
	case "swift":
		return &Language{family: swift}
	case "php", "!php":
		return &Language{family: php}
	case "rb", "rake", "gemspec", "ru", "!ruby":
		return &Language{family: ruby}
	case "md", "markdown", "mdx":
		return &Language{family: markdown}
	}
	return nil
}

// endsAtLine reports that a statement needs no semicolon.
func (l *Language) endsAtLine() bool {
	return l.family == golang || l.family == script || l.family == kotlin || l.family == swift
}
