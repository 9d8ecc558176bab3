package shell

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/agentic/agentic/internal/fault"
)

// maxArgument leaves room for quoting in a command line of 32,767 characters.
const maxArgument = 8000

func noTerminal() error {
	return fault.New(fault.Unsupported, "terminals are not available on Windows").
		Hint("Run the command without tty: input and output work through pipes.")
}

func openTerminal(int, int) (streams, error) { return streams{}, noTerminal() }

func resizeTerminal(*os.File, int, int) error { return noTerminal() }

// collect reads out in the background and closes it at its end. Call finish after
// the exit. Pipes have no deadlines here, so it waits a moment for that end.
func collect(out *os.File, sink func([]byte)) (finish func()) {
	var mu sync.Mutex
	finished, ended := false, make(chan struct{})
	go func() {
		buffer := readBuffers.Get().(*[64 << 10]byte)
		defer readBuffers.Put(buffer)
		pump(out, buffer[:], func(data []byte) {
			mu.Lock()
			defer mu.Unlock()
			if !finished {
				sink(data)
			}
		})
		closeAll(out)
		close(ended)
	}()
	return func() {
		select {
		case <-ended:
		case <-time.After(10 * linger):
		}
		mu.Lock()
		defer mu.Unlock()
		finished = true
	}
}

// attachScript saves a command that is too long for an argument, and returns a short one that runs it.
func (s *streams) attachScript(shell, script string) (string, error) {
	extension, run := ".sh", func(path string) string { return ". " + quote(filepath.ToSlash(path)) }
	switch shell {
	case "cmd":
		extension, run = ".cmd", func(path string) string { return `"` + path + `"` }
	case "powershell", "pwsh":
		extension = ".ps1"
	}
	file, err := os.CreateTemp("", "agentic-*"+extension)
	if err != nil {
		return "", err
	}
	s.cleanup = func() { _ = os.Remove(file.Name()) }
	_, err = file.WriteString(script)
	return run(file.Name()), errors.Join(err, file.Close())
}
