// Package app wires the capabilities together, and holds each use case that more than one way in needs.
// It has the one guarded way to run a program for an agent, and it owns sessions, plans and the log.
// Nothing above it opens the database.
package app

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"

	"github.com/agentic/agentic/internal/board"
	"github.com/agentic/agentic/internal/config"
	"github.com/agentic/agentic/internal/lsp"
	"github.com/agentic/agentic/internal/shell"
	"github.com/agentic/agentic/internal/state"
	"github.com/agentic/agentic/internal/subagents"
	"github.com/agentic/agentic/workspace"
)

// MaxOutputLines is the most lines of a command's output that one call returns.
const MaxOutputLines = 1900

// App is one process's access to a user's state. It is safe for concurrent use.
type App struct {
	Config     config.Config
	Log        *slog.Logger
	Workspaces *workspace.Registry
	Board      *board.Board
	Agents     *subagents.Host
	Gateway    *Gateway // nil unless the settings name other servers

	// The layers above set these three before the first call.

	// AnswerCommand answers a call that one of the app's own commands makes.
	AnswerCommand func(context.Context, CommandCall) CommandAnswer
	// RunsCommands reports whether a tool in the log is one that runs commands.
	RunsCommands func(tool string) bool
	// Runner is the built-in model loop, or nil.
	Runner func(context.Context, *Action, RunnerTurn) (RunnerOutcome, error)

	db          *state.DB
	shell       *shell.Runner
	sessions    sessionTable
	backgrounds sync.Map // of workspace ids to *background
	running     sync.Map // of commands' ids to *watchedProcess
	turns       turnTable
	bridge      commandBridge
	indexes     indexCache
	runTimes    runTimes

	languageServers *lsp.Pool
	breakage        breakageWatches
}

// New returns the app of a server. It starts no process, and writes nothing yet.
func New(cfg config.Config, log *slog.Logger) (*App, error) {
	if err := checkRuleNames(cfg.AllowRules); err != nil {
		return nil, err
	}
	a := wire(cfg, log, true)
	if cfg.Gateway == "" && !cfg.Proxy.Only {
		return a, nil
	}
	var err error
	if a.Gateway, err = a.loadGateway(); err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

// NewForPerson returns an app for the person's own commands, which start no login shell and no other server.
func NewForPerson(cfg config.Config, log *slog.Logger) *App { return wire(cfg, log, false) }

func wire(cfg config.Config, log *slog.Logger, runsCommands bool) *App {
	a := &App{Config: cfg, Log: log, db: state.New(cfg.StateDir)}
	a.shell = shell.NewRunner(shell.Options{
		Environ: cfg.Environ, Secret: cfg.Withholds, Log: log, Shell: cfg.Shell, MaxLines: MaxOutputLines, Folder: filepath.Join(cfg.StateDir, config.ShellFolder),
	})
	var commandEnviron func() []string
	if runsCommands {
		commandEnviron = a.shell.Environ
	}
	a.Workspaces = workspace.NewRegistry(cfg, a.db, log, commandEnviron)
	a.bridge.grants, a.bridge.issued = map[string]grant{}, map[holder]string{}
	a.indexes.stored.Dir, a.indexes.stored.Log = filepath.Join(cfg.StateDir, "index"), log
	a.languageServers = lsp.NewPool(cfg, log)
	a.Board = board.New(a.db, cfg.BoardLease)
	a.Agents = subagents.NewHost(subagents.NewRuns(a.db, cfg.StateDir), log)
	return a
}

// Shell returns the name or path of the shell for commands that name none, or "" for the usual bash.
func (a *App) Shell() string { return a.shell.Default() }

// Close ends every run and command, and records what they changed.
func (a *App) Close() error {
	a.indexes.endSigning()
	err := errors.Join(a.Agents.Close(), a.bridge.close())
	if a.Gateway != nil {
		err = errors.Join(err, a.Gateway.Close())
	}
	awaitLanguageServers := a.endLanguageServers()
	err = errors.Join(err, a.shell.Close())
	awaitLanguageServers()
	a.sessions.ending.Wait()
	for id := range a.backgrounds.Range {
		a.awaitBackground(id.(string))
	}
	a.indexes.stored.Close()
	return errors.Join(err, a.Workspaces.Shutdown(), a.db.Close())
}
