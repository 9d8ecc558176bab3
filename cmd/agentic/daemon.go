package main

import (
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/agentic/agentic/internal/bridge"
	"github.com/agentic/agentic/internal/config"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/gateway"
)

func daemonCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "daemon",
		Short: "Control the process that keeps other MCP servers connected",
		Long: `The daemon keeps the servers of one file connected between commands.
It starts by itself when a command needs it, with that command's environment.`,
		Example: "  agentic daemon health\n  agentic daemon reload",
		Args:    cobra.NoArgs,
		RunE:    func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	add := func(name, short string, work func(*gatewayClient) error) {
		command.AddCommand(&cobra.Command{
			Use: name, Short: short, Example: "  agentic daemon " + name + " --json", Args: cobra.NoArgs,
			RunE: atGateway(func(g *gatewayClient, _ []string) error { return work(g) }),
		})
	}
	add("start", "Start the daemon, unless it runs", (*gatewayClient).showHealth)
	add("stop", "Stop the daemon and its servers", (*gatewayClient).stopDaemon)
	add("health", "Show how the daemon and its servers stand", func(g *gatewayClient) error {
		if err := g.needDaemon(); err != nil {
			return err
		}
		return g.showHealth()
	})
	add("reload", "Read the file again, and keep unchanged servers connected", (*gatewayClient).reloadDaemon)
	command.AddCommand(&cobra.Command{Use: "run", Short: "Be the daemon; start runs this", Hidden: true, Args: cobra.NoArgs, RunE: runDaemon})
	return addGatewayFlags(command)
}

func runDaemon(command *cobra.Command, _ []string) error {
	if bridge.FromEnvironment(os.Environ()) != nil {
		return fault.New(fault.Forbidden, "a workspace's command cannot start a daemon")
	}
	cfg, err := locateServers(command)
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// The command that started it may be gone before it is ready.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return gateway.NewDaemon(cfg, cfg.Gateway).Run(ctx, command.OutOrStdout(), cfg.Logger(command.ErrOrStderr()))
}

func (g *gatewayClient) needDaemon() error {
	if err := g.connect(false); err != nil || g.client != nil {
		return err
	}
	return fault.New(fault.NotFound, "the daemon is not running").Hint("Start it with agentic daemon start.")
}

func (g *gatewayClient) showHealth() error {
	_, err := askGateway(g, gateway.Query{Action: gateway.ActionHealth}, func(health gateway.Health) error {
		if g.daemon == nil {
			g.print("This workspace's server is the gateway.")
		} else {
			g.print("The daemon of %s runs as process %d.", visible(health.Config), health.PID)
		}
		return g.showServers(health)
	})
	return err
}

func (g *gatewayClient) showServers(health gateway.Health) error {
	for _, s := range health.Servers {
		g.print("%s", visible(strings.TrimSuffix(s.Name+": "+s.State+": "+s.Error, ": ")))
		for _, line := range s.Stderr {
			g.print("  %s", visible(line))
		}
	}
	if len(health.Servers) == 0 {
		g.tell("No server is configured.")
	}
	return nil
}

func (g *gatewayClient) stopDaemon() error {
	err := g.connect(false)
	if g.client == nil && !g.command.Flag("config").Changed && (err == nil || fault.CodeOf(err) == fault.NotFound) {
		var cfg config.Config
		if cfg, err = config.Load(os.Environ(), nil); err == nil {
			g.daemon, g.client, err = gateway.Abandoned(g.ctx, cfg)
		}
	}
	if err != nil {
		return err
	}
	if g.client == nil {
		g.envelope.Data = map[string]string{"status": "stopped"}
		g.tell("The daemon is not running.")
		return nil
	}
	if _, err := askGateway[gateway.Health](g, gateway.Query{Action: gateway.ActionStop}, nil); err != nil {
		return err
	}
	if err := g.daemon.AwaitExit(g.ctx, g.client); err != nil {
		return err
	}
	g.tell("The daemon has stopped.")
	return nil
}

func (g *gatewayClient) reloadDaemon() error {
	if err := g.needDaemon(); err != nil {
		return err
	}
	_, err := askGateway(g, gateway.Query{Action: gateway.ActionReload}, func(r gateway.Reloaded) error {
		g.warn(r.Warnings)
		titles := []string{"Before", "Now", "Added", "Removed", "Restarted", "Kept"}
		for i, names := range [][]string{r.Old, r.New, r.Added, r.Removed, r.Restarted, r.Kept} {
			if len(names) > 0 {
				g.print("%s: %s", titles[i], joinSome(names, len(names)))
			} else if i < 2 {
				g.print("%s: none", titles[i])
			}
		}
		return nil
	})
	return err
}
