package main

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/agentic/agentic/internal/bridge"
	"github.com/agentic/agentic/internal/browser"
	"github.com/agentic/agentic/internal/config"
	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/gateway"
	"github.com/agentic/agentic/internal/signin"
)

func loginCommand() *cobra.Command {
	var noOpen bool
	command := &cobra.Command{
		Use:   "login SERVER",
		Short: "Sign in to another MCP server",
		Long: `Sign in to another MCP server with OAuth. The link is printed, and opened in a browser if there is one.
Running servers use the sign-in at their next call.`,
		Example: "  agentic login tracker",
		Args:    cobra.ExactArgs(1),
	}
	command.RunE = withAccount(func(ctx context.Context, p *printer, g *gateway.Gateway, name string) error {
		person := signin.Person{Pasted: pastedLines(ctx, command.InOrStdin()), Tell: func(problem string) { p.tell("%s", problem) }}
		person.Show = func(link string) {
			p.tell("To sign in to %s, open:", visible(name))
			p.print("%s", visible(link))
			p.tell("If your browser is on another machine, it ends at a page that does not load. Paste that page's address here.")
			if !noOpen {
				_ = browser.Open(os.Getenv, link) // the link has been printed
			}
		}
		tools, err := g.Login(ctx, name, person)
		if err == nil {
			p.tell("Signed in to %s. Tools: %d.", visible(name), tools)
		}
		return err
	})
	addConfigFlag(command)
	command.Flags().BoolVar(&noOpen, "no-open", false, "only print the link")
	return command
}

func logoutCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "logout SERVER",
		Short:   "Sign out of another MCP server",
		Example: "  agentic logout tracker",
		Args:    cobra.ExactArgs(1),
		RunE: withAccount(func(ctx context.Context, p *printer, g *gateway.Gateway, name string) error {
			out, err := g.Logout(ctx, name)
			switch {
			case err != nil:
				return err
			case !out.HadTokens:
				p.tell("You were not signed in to %s.", visible(name))
			case out.NotRevoked != nil:
				p.tell("Signed out of %s. Its tokens are deleted here, but not revoked there: %s.", visible(name), visible(out.NotRevoked.Error()))
			default:
				p.tell("Signed out of %s. Its tokens are revoked.", visible(name))
			}
			return nil
		}),
	}
	addConfigFlag(command)
	return command
}

// withAccount gives work a gateway that has the named server, and has started none.
func withAccount(work func(ctx context.Context, p *printer, g *gateway.Gateway, name string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		if bridge.FromEnvironment(os.Environ()) != nil {
			return fault.New(fault.Forbidden, "a workspace's command cannot sign in or out").Hint("Ask the user to run this in their own terminal.")
		}
		cfg, file, err := fileWithServer(command, args[0])
		if err != nil {
			return err
		}
		ctx, stop := signal.NotifyContext(command.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		p := newPrinter(command)
		for _, warning := range file.Warnings {
			p.tell("Warning: %s", visible(warning))
		}
		g := gateway.New(file, gateway.OptionsOf(cfg, cfg.Logger(command.ErrOrStderr())))
		return errors.Join(work(ctx, p, g, args[0]), g.Close(), p.flush())
	}
}

// fileWithServer prefers the file that the servers read, since it is their message that names this command.
func fileWithServer(command *cobra.Command, name string) (config.Config, *gateway.Config, error) {
	cfg, err := config.Load(os.Environ(), nil)
	if err != nil {
		return cfg, nil, err
	}
	named := command.Flag("config").Value.String()
	if named == "" && cfg.Gateway != "" {
		file, err := gateway.Load(cfg.Gateway, cfg.Environ)
		if err != nil || file.Has(name) {
			return cfg, file, err
		}
	}
	path, err := gateway.Locate(cfg, named)
	if err != nil {
		return cfg, nil, err
	}
	file, err := gateway.Load(path, cfg.Environ)
	return cfg, file, err
}

// pastedLines reads the lines that are not blank. The end of the input only means that no more come.
func pastedLines(ctx context.Context, input io.Reader) <-chan string {
	lines := make(chan string)
	go func() {
		for scanner := bufio.NewScanner(input); scanner.Scan(); {
			if strings.TrimSpace(scanner.Text()) == "" {
				continue
			}
			select {
			case lines <- scanner.Text():
			case <-ctx.Done():
				return
			}
		}
	}()
	return lines
}
