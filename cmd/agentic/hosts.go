package main

import (
	"cmp"
	"strings"

	"github.com/agentic/agentic/internal/config"
	"github.com/agentic/agentic/internal/hosts"
	"github.com/agentic/agentic/internal/snip"
)

func (in *installation) chatGPT() error {
	if in.hooks && !in.remove {
		return in.noHooks("ChatGPT")
	}
	if in.remove {
		in.print("Delete the connector in ChatGPT's settings. Then end its sign-in:\n  agentic token list\n  agentic token revoke ID")
		return nil
	}
	serve := "agentic serve"
	if in.mode != "" {
		serve = modeSetting + "=" + in.mode + " " + serve
	}
	roots := []string{"FOLDER"}
	if len(in.roots) > 0 || len(in.Roots(nil)) > 0 {
		if len(in.roots) == 0 {
			in.roots = in.Roots(nil)
		}
		var err error
		if roots, err = in.chooseRoots(); err != nil {
			return err
		}
	}
	for _, root := range roots {
		if strings.ContainsAny(root, " \t'\"$&;|<>()*?[]#`!{}") {
			root = snip.ShellQuoted(root)
		}
		serve += " --root " + root
	}
	tunnel := " --tunnel " + cmp.Or(in.Tunnel, config.TunnelCloudflared)
	if in.Tunnel == "" && in.PublicBaseURL != "" {
		tunnel = " --public-url " + in.PublicBaseURL // The person runs a tunnel of their own.
	}
	in.print(`ChatGPT calls from the cloud, so it needs a public HTTPS address for this machine.

1. Start the server. With --tunnel it starts an installed cloudflared or ngrok too:
     %s
2. In ChatGPT's settings, turn on developer mode and create a connector with OAuth, at the public URL that it prints.
3. The sign-in page asks for the owner's password, which this shows:
     agentic token password`, serve+tunnel)
	return nil
}

func (in *installation) list() error {
	found := hosts.Statuses(in.Config)
	if in.asJSON {
		return in.json(found)
	}
	var rows [][]string
	for _, e := range found {
		status := "not installed"
		if e.Installed {
			status = "installed"
		} else if e.Problem != "" {
			status = "unreadable"
		}
		hooks := ""
		if e.Hooks {
			hooks = "with hooks"
		} else if host, err := hosts.Find(in.Config, e.Host); err == nil && e.Installed && host.TakesHooks() {
			hooks = "no hooks"
		}
		rows = append(rows, []string{e.Host, status, in.short(e.File), hooks})
	}
	if len(rows) == 0 {
		in.tell("No host was found.")
	}
	err := in.table(rows)
	var names []string
	for _, host := range hosts.All(in.Config) {
		names = append(names, host.Name)
	}
	in.tell(`To add Agentic to one: "agentic install HOST --root FOLDER", for %s or chatgpt.`, strings.Join(names, ", "))
	return err
}
