package project

import (
	"path"
	"strings"
)

// ecosystem is one way of building and testing. Its lists are separated by spaces.
type ecosystem struct {
	name      string
	manifests string // files that make a folder a package
	sources   string // extensions
	settings  string // other files that bear on a whole package
	loose     bool   // its sources can be checked without a manifest
	// testsAtTop says that a member without tests is often tested by its workspace.
	testsAtTop bool

	// whole returns the checks of all of a package, and narrow those of the changed part.
	whole  func(p *Project, dir string) []Check
	narrow func(p *Project, c *change) []Check
	// top returns the folder of the workspace that a package is a member of, or dir.
	top func(p *Project, dir string) string
	// compile turns the type check into the build, where a build would check nothing more.
	compile *strings.Replacer
	// title returns the name by which a package is imported or selected.
	title func(p *Project, dir string) string
}

const jvmSources = ".java .kt .scala .groovy"

// ecosystems lists them by precedence, for folders that have several.
func ecosystems() []*ecosystem {
	return []*ecosystem{
		{
			name: "Go", manifests: "go.mod go.work", sources: ".go", settings: "go.sum go.work.sum .golangci.*",
			whole: goWhole, narrow: goNarrow, top: goTop, compile: strings.NewReplacer("go vet", "go build"),
		},
		{
			name: "Cargo", manifests: "Cargo.toml", sources: ".rs", settings: "Cargo.lock build.rs rust-toolchain* *clippy.toml *rustfmt.toml",
			whole: cargoWhole, narrow: cargoNarrow, top: cargoTop, compile: strings.NewReplacer("cargo check", "cargo build", "cargo clippy", "cargo build"),
			title: func(p *Project, dir string) string { return p.document(dir, "Cargo.toml").text("package", "name") },
		},
		{
			name: "Maven", manifests: "pom.xml", sources: jvmSources, settings: "mvnw* maven-wrapper.*",
			whole: mavenWhole, narrow: mavenNarrow, top: mavenTop, compile: strings.NewReplacer("-q test-compile", "package -DskipTests"),
		},
		{
			name: "Gradle", manifests: gradleBuilds + " " + gradleSettings, sources: jvmSources,
			settings: "gradle.properties gradlew* gradle-wrapper.* *.versions.toml *.gradle *.gradle.kts gradle.lockfile",
			whole:    gradleWhole, narrow: gradleNarrow, top: gradleTop,
		},
		{
			name: "Python", manifests: pythonManifests, sources: ".py .pyi", loose: true,
			settings: "requirements*.txt uv.lock poetry.lock pdm.lock Pipfile.lock *ruff.toml *mypy.ini .flake8 .python-version",
			whole:    pythonWhole, narrow: pythonNarrow,
		},
		{
			name: "Ruby", manifests: "Gemfile", sources: ".rb .rake", settings: "Gemfile.lock *.gemspec Rakefile .rspec .rubocop*.yml .ruby-version", loose: true,
			whole: rubyWhole, narrow: rubyNarrow,
		},
		{
			name: "Node", manifests: "package.json", sources: scriptSources + " " + styleSources + " .vue .svelte .astro", loose: true, testsAtTop: true,
			settings: "package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml pnpm-workspace.yaml bun.lock* tsconfig*.json turbo.json .babelrc* " + eslintConfigs +
				" vite.config.* vitest.config.* jest.config.* webpack.config.* rollup.config.* next.config.* babel.config.* tsup.config.*",
			whole: nodeWhole, narrow: nodeNarrow, top: nodeTop,
			title: func(p *Project, dir string) string { return p.document(dir, "package.json").text("name") },
		},
		{name: "just", manifests: justfiles, whole: justWhole},
		{name: "Make", manifests: makefiles, settings: "*.mk", whole: makeWhole},
	}
}

// isRunner reports whether e only runs recipes, for any language.
func (e *ecosystem) isRunner() bool { return e.sources == "" }

func (e *ecosystem) isSetup(name string) bool {
	return matches(e.manifests, path.Base(name)) || matches(e.settings, path.Base(name))
}

func (e *ecosystem) topOf(p *Project, dir string) string {
	if e.top == nil {
		return dir
	}
	return e.top(p, dir)
}

const (
	typedSources  = ".ts .tsx .mts .cts"
	scriptSources = typedSources + " .js .jsx .mjs .cjs"
	styleSources  = ".css .scss .sass .less"
)

// languagesByExtension names the languages that programs are written in.
func languagesByExtension() map[string]string {
	languages := map[string]string{}
	for name, extensions := range map[string]string{
		"Go": ".go", "Rust": ".rs", "Python": ".py .pyi", "Ruby": ".rb .rake", "TypeScript": typedSources, "JavaScript": ".js .jsx .mjs .cjs",
		"Java": ".java", "Kotlin": ".kt", "Scala": ".scala", "Groovy": ".groovy", "C": ".c .h", "C++": ".cc .cpp .cxx .hpp .hh .hxx",
		"C#": ".cs", "F#": ".fs", "Swift": ".swift", "Objective-C": ".m .mm", "PHP": ".php", "Dart": ".dart", "Elixir": ".ex .exs",
		"Erlang": ".erl", "Haskell": ".hs", "OCaml": ".ml .mli", "Clojure": ".clj .cljs", "Lua": ".lua", "Perl": ".pl .pm", "R": ".r",
		"Julia": ".jl", "Zig": ".zig", "Nix": ".nix", "Shell": ".sh .bash .zsh", "PowerShell": ".ps1", "Assembly": ".s .asm",
		"Vue": ".vue", "Svelte": ".svelte", "Astro": ".astro", "CSS": styleSources, "HTML": ".html .htm", "SQL": ".sql",
		"Terraform": ".tf", "Protobuf": ".proto", "Solidity": ".sol", "Jupyter": ".ipynb", "Fortran": ".f90", "CUDA": ".cu",
	} {
		for extension := range strings.FieldsSeq(extensions) {
			languages[extension] = name
		}
	}
	return languages
}

// otherManifests belong to tools that are named, but whose set-up is not read.
const otherManifests = "CMakeLists.txt meson.build MODULE.bazel configure.ac *.sln *.csproj composer.json mix.exs Package.swift pubspec.yaml " +
	"build.zig build.sbt deno.json deno.jsonc *.cabal dune-project Taskfile.yml"

// isInert reports whether a file is prose, a picture or a setting that no test reads.
func isInert(name string) bool {
	base := strings.ToLower(path.Base(name))
	extension := path.Ext(base)
	if extension == "" || extension == ".txt" {
		return matches("readme* license* licence* copying* notice* authors* changelog* changes* news* todo* notes* codeowners", base) ||
			extension == ".txt" && !matches("requirements* cmakelists.txt", base) && matches("doc docs", strings.Split(name, "/")[0])
	}
	return among(".md .mdx .markdown .rst .adoc .svg .png .jpg .jpeg .gif .webp .ico .pdf .gitignore .gitattributes .editorconfig .mailmap", extension)
}
