package redact

import (
	"net/url"
	"slices"
	"strings"
)

// mayNameSecret is NamesSecret, and also true where a telling word is only a part of one, as in "keyfile".
func mayNameSecret(name string) bool {
	lower := strings.NewReplacer("authoriz", "auth", "author", "").Replace(strings.ToLower(name))
	parts := []string{"key", "token", "secret", "pass", "auth", "cookie", "credential"}
	return NamesSecret(name) || slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(lower, part) })
}

// InOption returns what may be a credential in a variable, a header or a flag that another server is given.
// It takes more than InSetting, since it serves that server's errors and log, not the output of commands.
func InOption(name, value string) (secrets []string) {
	value = strings.TrimSpace(value)
	if mayNameSecret(name) {
		_, afterScheme, _ := strings.Cut(value, " ")
		secrets = append(secrets, value, afterScheme)
	}
	u, err := url.Parse(value)
	if err != nil || u.Host == "" {
		return secrets
	}
	password, _ := u.User.Password()
	_, escaped, _ := strings.Cut(u.User.String(), ":")
	secrets = append(secrets, password, escaped)
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		if key, raw, _ := strings.Cut(pair, "="); mayNameSecret(key) {
			plain, _ := url.QueryUnescape(raw) // the raw form is kept either way
			secrets = append(secrets, raw, plain)
		}
	}
	// Some services put the key in the path.
	return append(secrets, slices.DeleteFunc(strings.Split(u.Path, "/"), func(step string) bool { return len(step) < 24 })...)
}

// InOptions is InOption for a list of words. It looks at "--flag value", and at "name=value" and "Name: value" in one word.
func InOptions(words []string) (secrets []string) {
	for i, word := range words {
		flag := ""
		if i > 0 && strings.HasPrefix(words[i-1], "-") && !strings.Contains(words[i-1], "=") && !strings.HasPrefix(word, "-") {
			flag = words[i-1]
		}
		secrets = append(secrets, InOption(flag, word)...)
		if at := strings.IndexAny(word, "=:"); at > 0 {
			secrets = append(secrets, InOption(word[:at], word[at+1:])...)
		}
	}
	return secrets
}
