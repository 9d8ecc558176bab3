// Package policy makes the decisions that bound an agent: how much care a change
// calls for, and what a plan allows. It touches neither disk nor processes.
package policy

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
)

// Level is how much planning and checking a change calls for.
type Level string

// The levels, from least to most care.
const (
	Quick    Level = "QUICK"
	Standard Level = "STANDARD"
	Critical Level = "CRITICAL"
)

// area is a kind of code where a mistake costs most. Its lists are separated by spaces.
type area struct {
	name  string
	files string // base names, in lower case, as path.Match patterns
	dirs  string // runs of folders
	words string // whole words of a path or a goal
	goals string // words and phrases, joined by "_", that count only in a goal
}

func criticalAreas() []area {
	return []area{
		{
			name:  "CI and release",
			files: ".gitlab-ci.y*ml .travis.yml jenkinsfile* azure-pipelines*.y*ml bitbucket-pipelines.yml .drone.yml .goreleaser.y*ml .releaserc* release.config.* release.sh publish.sh deploy.sh cloudbuild.y*ml buildspec.y*ml appveyor.yml dockerfile* *.dockerfile *.tf",
			dirs:  ".github/workflows .github/actions .circleci .buildkite .ci ci .woodpecker",
			goals: "ci release_pipeline release_process release_workflow release_script github_actions deploy deployment publish_to",
		},
		{
			name: "dependencies",
			files: "go.mod go.sum go.work package.json package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock* deno.lock cargo.toml cargo.lock " +
				"requirements*.txt pyproject.toml poetry.lock uv.lock pipfile* setup.py gemfile* *.gemspec composer.json composer.lock pom.xml " +
				"build.gradle* libs.versions.toml *.csproj packages.config package.swift podfile* pubspec.* mix.exs mix.lock conanfile.* vcpkg.json .gitmodules",
			goals: "dependency dependencies lockfile",
		},
		{
			name:  "migrations and destructive data work",
			files: "schema.prisma schema.rb schema.sql structure.sql",
			dirs:  "db/migrate alembic flyway liquibase",
			words: "migration migrations",
			goals: "drop_table drop_column drop_database truncate_table purge backfill database_schema delete_all delete_records delete_rows wipe",
		},
		{
			name:  "authentication",
			words: "auth authn authentication authenticate authenticator oauth oauth2 oidc saml sso jwt login signin password passwords credential credentials mfa 2fa totp",
			goals: "sign_in log_in access_token refresh_token session_token session_cookie api_key",
		},
		{
			name:  "permissions",
			files: "codeowners sudoers",
			words: "authz authorization authorisation authorize permission permissions rbac acl acls iam",
			goals: "access_control privilege privileges",
		},
		{
			name:  "security policy",
			files: ".htaccess",
			words: "security csrf csp cors crypto encryption secrets",
			goals: "xss sql_injection vulnerability encrypt tls",
		},
	}
}

// CriticalArea returns the critical area that a slash path belongs to, or "".
func CriticalArea(name string) string {
	lower := strings.ToLower(name)
	base, parts := path.Base(lower), words(name)
	for _, a := range criticalAreas() {
		if anyOf(a.files, func(pattern string) bool { ok, _ := path.Match(pattern, base); return ok }) {
			return a.name
		}
		if isLight(lower) {
			continue
		}
		if anyOf(a.dirs, func(dir string) bool { return strings.Contains("/"+lower+"/", "/"+dir+"/") }) ||
			anyOf(a.words, func(word string) bool { return slices.Contains(parts, word) }) {
			return a.name
		}
	}
	return ""
}

// isLight reports whether a file holds only words, styles or pictures.
func isLight(name string) bool {
	const light = ".md .mdx .rst .adoc .txt .css .scss .sass .less .svg .png .jpg .jpeg .gif .webp .ico .po"
	return path.Base(name) != "cmakelists.txt" && slices.Contains(strings.Fields(light), path.Ext(name))
}

// Assess returns the level that a goal and the paths to change call for, and why.
func Assess(goal string, paths []string) (Level, string) {
	for _, name := range paths {
		if name := path.Clean(name); CriticalArea(name) != "" {
			return Critical, fmt.Sprintf("%s concerns %s", name, CriticalArea(name))
		}
	}
	allLight := len(paths) > 0 && !slices.ContainsFunc(paths, func(name string) bool { return !isLight(strings.ToLower(name)) })
	if allLight {
		return Quick, "only text, styles or pictures change"
	}
	phrase := "_" + strings.Join(words(goal), "_") + "_"
	says := func(word string) bool { return strings.Contains(phrase, "_"+word+"_") }
	for _, a := range criticalAreas() {
		if anyOf(a.words+" "+a.goals, says) {
			return Critical, "the goal concerns " + a.name
		}
	}
	const small = "typo typos spelling label labels comment comments docstring wording copy caption tooltip placeholder css color colour " +
		"padding margin font whitespace readme tweak condition default_value log_message error_message button_text"
	const large = "implement refactor rewrite redesign feature endpoint api system support"
	switch several := len(paths) > 1 || slices.ContainsFunc(paths, func(name string) bool { return strings.ContainsAny(name, "*{") }); {
	case several:
		return Standard, "several files change"
	case anyOf(small, says) && !anyOf(large, says):
		return Quick, "it is a small, local change"
	}
	return Standard, "behaviour may change"
}

// words splits text at punctuation and where a capital starts a word, and lowers it.
func words(text string) []string {
	var out strings.Builder
	runes := []rune(text)
	for i, r := range runes {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			r = ' '
		}
		if i > 0 && unicode.IsUpper(r) && (unicode.IsLower(runes[i-1]) || i+1 < len(runes) && unicode.IsLower(runes[i+1])) {
			out.WriteByte(' ')
		}
		out.WriteRune(unicode.ToLower(r))
	}
	return strings.Fields(out.String())
}
