package policy

import (
	"slices"
	"strings"

	"github.com/agentic/agentic/internal/words"
)

const npmFlags = "--prefix --registry --workspace --userconfig --loglevel --tag --access --otp --filter -F -C --dir --cwd"

// publisher describes how a program publishes.
type publisher struct {
	phrases string // its subcommands, separated by commas; " " if it always does
	valued  string // its flags that take a value
	dry     string // its own flags for a dry run
}

func publisherOf(program string) publisher {
	switch program {
	case "npm":
		return publisher{phrases: "publish,publis,publi,publ,pub,pu,unpublish", valued: npmFlags + " -w"}
	case "pnpm", "yarn", "bun":
		return publisher{phrases: "publish,unpublish,npm publish,recursive publish,workspace * publish,workspace * npm publish,workspaces foreach npm publish", valued: npmFlags}
	case "lerna", "changeset", "jsr", "deno", "vsce", "ovsx", "flit", "hatch", "pdm", "rye", "wasm-pack", "gleam":
		return publisher{phrases: "publish,unpublish"}
	case "poetry", "uv", "maturin":
		return publisher{phrases: "publish,upload", valued: "-C --directory --project"}
	case "semantic-release", "release-it":
		return publisher{phrases: " ", dry: "-d -h -v --version --release-version --changelog"}
	case "np":
		return publisher{phrases: " ", dry: "--preview --version"}
	case "cargo":
		return publisher{phrases: "publish,yank,workspaces publish", valued: "-Z -C --config --color --manifest-path", dry: "-n --undo"}
	case "twine", "anaconda", "conan", "cabal":
		return publisher{phrases: "upload"}
	case "gem":
		return publisher{phrases: "push,yank"}
	case "pod":
		return publisher{phrases: "trunk push,trunk delete,repo push"}
	case "dotnet", "nuget":
		return publisher{phrases: "nuget push,nuget delete,push"}
	case "publish-module", "publish-script", "publish-psresource":
		return publisher{phrases: " ", valued: "-WhatIf -whatif", dry: "-WhatIf -whatif"}
	case "dart", "flutter":
		return publisher{phrases: "pub publish", dry: "-n"}
	case "mix":
		return publisher{phrases: "hex.publish"}
	case "docker", "podman", "nerdctl", "buildah", "docker-compose", "podman-compose":
		return publisher{phrases: "push,image push,manifest push,compose push,compose publish,buildx imagetools create", valued: dockerFlags + " -c -p -o --output"}
	case "helm", "oras", "crane", "buf":
		return publisher{phrases: "push,cm-push"}
	case "gh", "glab":
		return publisher{phrases: "release create,release new,release upload,release delete,release delete-asset", valued: "-R --repo"}
	case "goreleaser":
		return publisher{phrases: "release,publish", valued: "-f --config --skip", dry: "--snapshot --skip-publish -h -v --version"}
	}
	return publisher{}
}

func (j *judge) publishing(program string, args []string) {
	action, ok := publishAction(program, args)
	if ok && program == "npm" {
		ok = j.variable("npm_config_dry_run") != "true" && j.variable("NPM_CONFIG_DRY_RUN") != "true"
	}
	if ok {
		j.deny(rulePublish, strings.TrimSpace(program+" "+action)+" changes what is published, which cannot be taken back",
			"Check the release with a dry run or a local build, and ask the person to publish it.")
	}
	if (program == "gh" || program == "glab") && parseOptions(args, "-R --repo").subcommand("repo delete") != "" {
		j.deny(ruleHistory, program+" repo delete deletes a remote repository", keepHistory)
	}
}

func publishAction(program string, args []string) (action string, ok bool) {
	p := publisherOf(program)
	if p.phrases == "" {
		action = publishTask(program, args)
		return action, action != ""
	}
	if program == "cargo" && strings.HasPrefix(item(args, 0), "+") {
		args = args[1:]
	}
	o := parseOptions(args, p.valued)
	if o.enabled("--dry-run --dryrun", "--no-dry-run") || o.has(p.dry) || slices.Contains(args, "-h") {
		return "", false
	}
	switch {
	case program == "goreleaser" && strings.Contains(strings.Join(o.values("--skip"), ","), "publish"):
		return "", false
	case p.phrases == " ", program == "goreleaser" && len(o.operands) == 0:
		return "", true
	case program == "cargo" && o.subcommand("release") != "" && o.has("-x --execute"):
		return "release", true
	case o.subcommand("build,buildx,compose build") != "" && (o.enabled("--push", "") || words.Contains(strings.Join(o.values("-o --output"), ","), "type=registry", "push=true")):
		return "build --push", true
	}
	action = o.subcommand(p.phrases)
	return action, action != ""
}

// publishTask covers the build tools that take a list of tasks.
func publishTask(program string, args []string) string {
	switch program {
	case "mvn", "mvnw":
		if !slices.Contains(args, "-DdryRun=true") && !slices.Contains(args, "-Dmaven.deploy.skip=true") {
			return parseOptions(args, "-pl --projects -P -f -s -D -rf").task("deploy", "deploy:deploy", "deploy:deploy-file", "release:perform", "jib:build")
		}
	case "gradle", "gradlew":
		o := parseOptions(args, "-x --exclude-task -p --project-dir -P -D --tests")
		for _, operand := range o.operands {
			task := operand[strings.LastIndexByte(operand, ':')+1:]
			publishes := words.OneOf(task, "publish", "publishPlugins", "uploadArchives", "jib") || strings.HasPrefix(task, "publish") && strings.Contains(task, "To")
			if publishes && !strings.Contains(task, "Local") && !o.has("-m --dry-run") {
				return brief(task)
			}
		}
	case "sbt":
		return parseOptions(args, "").task("publish", "+publish", "publishSigned", "+publishSigned", "ci-release")
	case "setup.py":
		return parseOptions(args, "").task("upload")
	case "rake":
		if o := parseOptions(args, ""); !o.has(rakeInert) {
			return o.task("release", "release:rubygem_push")
		}
	}
	return ""
}
