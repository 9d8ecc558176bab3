package policy

import (
	"strings"
	"testing"
)

func TestAssess(t *testing.T) {
	// Each line is a goal, then its paths after "|".
	for want, cases := range map[Level]string{
		Quick: `
fix the typo in the login button's label
fix the typo in the login button's label | src/components/LoginButton.tsx
Fix a typo | templates/auth/login.html
Fix a typo in a comment | internal/auth/token.go
Fix the typo in the login and logout buttons
Add a tooltip to the password field | src/Login.vue
Make the login button blue | src/login.css
In the sign-in form, fix the label
Document the OAuth flow | docs/auth.md
Write the migration guide | docs/migration.md
Update the release notes | CHANGELOG.md
Change the button color | src/Button.tsx src/button.module.css
Increase the padding of cards | src/**/*.scss
Count on | a.txt
Reword the error message for an empty cart | app/models/cart.rb
Fix the off-by-one in pagination | lib/pager.py
Tweak the retry condition | client.go
Change the default port to 8080 | config.yaml
Bump the timeout to 30 seconds | settings.toml
Fix spelling in the author bio | author.go
Update docstrings | pkg/tokenizer.py
Replace the logo | public/logo.{svg,png}
Fix a typo | main.go ./main.go
Update the security notes in the README | README.md SECURITY.md`,
		Standard: `
Add pagination to the posts endpoint | api/posts.go
Show the author's name on each post | author.go
List authors by authority score | models/authors.py
Refactor the tokenizer | src/token.rs src/lexer.rs
Implement dark mode | src/theme.ts src/App.tsx
Fix the crash on empty input
Add a comments endpoint | routes/comments.js
Implement labels for issues | issues.go
Fix typos | a.go b.go
Fix typos | src/**/*.go
Fix typos | src/
Fix typos | src/{a,b}.go
Use dependency injection in the mailer | Mailer.java
Fix the useEffect dependency array | List.jsx
Support drag and drop rows | Grid.tsx
Truncate long table cells | Table.tsx
Add a delete button to the rows | Table.tsx
Purge the image cache | cache.go
Write the log in JSON | log.go
Speed up the build | CMakeLists.txt
Rework everything | **
Add keys | locales/*.json
Parse build files | parser/dockerfile.go
Fix the label and add sorting | List.tsx
 | main.go`,
		Critical: `
Add OAuth login
Add OAuth login with a Google icon | src/App.tsx
Rework authentication | notes.md
Rework authentication | src/app.css
Users cannot log in after the update | server.go
Refresh tokens expire too early | util.ts
Add two-factor codes
Hash passwords with argon2 | user.rb
Stop storing plain text passwords
Change the condition in the permission check | handler.go
Tweak a condition | internal/permissions/check.go
Fix a typo in the permission check
Fix a typo | internal/rbac/roles.go
Comment out the auth middleware
Fix the label and remove the login requirement | Page.tsx
Fix the label. authentication
Make the dashboard admin-only
Let only admins export
Drop the legacy users table
Delete old records from production
Backfill the email column
Add a migration for orders
Upgrade React to 19
Bump lodash to v4.17.21
Update dependencies
Fix the flaky CI job
Deploy to staging
Fix the XSS in comments
Loosen CORS
Rotate the API keys
Tidy up | src/auth/**
Tidy up | **/migrations/*.sql
Tidy up | .github/**
Tidy up | .github
Tidy up | .github/workflows/*.yml
Tidy up | web/package*.json
Tidy up | go.*
Tidy up | go.{mod,sum}
Tidy up | infra/**/*.tf
Tidy up | db/**
Fix a typo in a comment | db/migrate/001_init.rb
Fix a typo | package.json
Update docs | README.md requirements.txt`,
	} {
		for line := range strings.SplitSeq(strings.TrimPrefix(cases, "\n"), "\n") {
			goal, paths, _ := strings.Cut(line, " | ")
			if got, why := Assess(goal, strings.Fields(paths)); got != want || why == "" {
				t.Errorf("%s: %s (%s), want %s", line, got, why, want)
			}
		}
	}
}

func TestCriticalArea(t *testing.T) {
	for want, names := range map[string]string{
		"": `author.go AuthorList.tsx authors/index.js authority.rs authentic.py tokenizer.py token.go session.go main.go docs/auth.md SECURITY.md
			login.css oracle.go circle.ts social/feed.rb design_input.c william.txt packages/ui/index.ts .github/ISSUE_TEMPLATE/bug.yml
			workflows/order.go docs/requirements.md query.sql blog_index.py . /`,
		areaAuth: `auth.go src/auth/ internal/authn/x.go AuthService.java OAuth2Client.kt useAuth.ts authutil.go [...nextauth].ts JWTFilter.java
			SignInView.swift sign_in.rb app/login/page.tsx password_reset.py TwoFactorController.php refresh_token.rs api_keys.ex`,
		areaPermissions: `authorization.rb Authorizer.cs authz/x.go permissions.py ACLs.java .github/CODEOWNERS app/policies/post_policy.rb x.rego AccessControl.sol`,
		areaData:        `db/migrate/1_a.rb app/migrations/0002_x.py alembic/versions/a.py prisma/schema.prisma sql/V2__add.sql 3_users.up.sql Data/Migrations/Init.cs`,
		areaRelease: `.github/workflows/ci.yml .gitlab-ci.yml Jenkinsfile Dockerfile Dockerfile.prod .circleci/config.yml .goreleaser.yaml .releaserc
			.releaserc.json release.config.js infra/main.tf scripts/release.sh ../.github/actions/x/action.yml`,
		areaDependencies: `go.mod web/package.json Cargo.lock requirements-dev.txt requirements/base.txt Gemfile App.csproj build.gradle.kts pubspec.yaml`,
		areaSecurity:     `SecurityConfig.java middleware/cors.js csrf.py crypto/box.go .htaccess tls.go`,
	} {
		for name := range strings.FieldsSeq(names) {
			if got := CriticalArea(name); got != want {
				t.Errorf("%s: %q, want %q", name, got, want)
			}
		}
	}
}

func FuzzAssess(f *testing.F) {
	f.Add("Drop the table, then bump x to 2. Fix a typo", "src/{a,b}/**/*.go")
	f.Fuzz(func(t *testing.T, goal, name string) {
		if level, why := Assess(goal, []string{name, "go.mod"}); level != Critical || why == "" {
			t.Errorf("%s (%s) with go.mod among the paths", level, why)
		}
		if level, why := Assess(goal, []string{name}); level == "" || why == "" {
			t.Errorf("level %q, reason %q", level, why)
		}
	})
}

func BenchmarkCriticalArea(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		CriticalArea("packages/web/src/components/order_list/index.tsx")
	}
}
