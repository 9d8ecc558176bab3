package agentic_test

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/agentic/agentic"
)

func TestMain(m *testing.M) {
	agentic.Init()
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func scratchEnviron(t *testing.T) []string {
	return []string{"HOME=" + t.TempDir(), "PATH=" + os.Getenv("PATH"), "AGENTIC_LSP=off"}
}

// The example is copied into a module of its own, where no internal package can be reached.
func TestTheExampleRunsInAnotherModule(t *testing.T) {
	here, err := os.Getwd()
	must(t, err)
	other := t.TempDir()
	for _, name := range []string{"example_test.go", "go.mod", "go.sum"} {
		content, err := os.ReadFile(name)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(other, name), content, 0o644))
	}
	const module = "github.com/agentic/agentic"
	var output []byte
	for _, args := range [][]string{
		{"mod", "edit", "-module=example.com/other", "-require=" + module + "@v0.0.0", "-replace=" + module + "=" + here},
		{"test", "-v", "-count=1", "-vet=off", "."},
	} {
		command := exec.CommandContext(t.Context(), "go", args...)
		command.Dir = other
		output, err = command.CombinedOutput()
		if err != nil {
			t.Fatalf("go %s: %v\n%s", args[0], err, output)
		}
	}
	if !strings.Contains(string(output), "--- PASS: Example") {
		t.Errorf("the example did not run:\n%s", output)
	}
}

func TestAnEmbeddedServerRunsCommandsForAClient(t *testing.T) {
	project := t.TempDir()
	server, err := agentic.Open(agentic.Options{Roots: []string{project}, Mode: "codex", Environ: scratchEnviron(t)})
	must(t, err)
	defer func() { must(t, server.Close()) }()
	ours, theirs := net.Pipe()
	served := make(chan error, 1)
	go func() { served <- server.ServeStdio(t.Context(), theirs, theirs) }()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.IOTransport{Reader: ours, Writer: ours}, nil)
	must(t, err)

	opened, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "open_workspace", Arguments: map[string]any{"path": project}})
	must(t, err)
	id := opened.Meta["agentic/result"].(map[string]any)["workspaceId"]
	ran, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "exec_command", Arguments: map[string]any{"workspaceId": id, "cmd": "echo hi > made"}})
	must(t, err)
	if text := ran.Content[0].(*mcp.TextContent).Text; !strings.Contains(text, "Changed: A made") {
		t.Errorf("the command gave %q", text)
	}
	must(t, session.Close())
	must(t, <-served)
}

func TestErrorsHaveACodeAndAHint(t *testing.T) {
	_, err := agentic.Open(agentic.Options{Mode: "nonsense", Environ: scratchEnviron(t)})
	if agentic.Code(err) != "invalid_argument" {
		t.Errorf("got %v, with the code %q", err, agentic.Code(err))
	}
	_, err = agentic.Open(agentic.Options{Environ: append(scratchEnviron(t), "AGENTIC_ALLOW_RULES=nonsense")})
	if !strings.Contains(agentic.Hint(err), "force-push") {
		t.Errorf("got %v, with the hint %q", err, agentic.Hint(err))
	}
	if agentic.Code(nil) != "" || agentic.Hint(nil) != "" {
		t.Error("no error has a code or a hint")
	}
}
