//go:build linux || darwin

package scenario

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

const nativeArchive = "agentic_" + runtime.GOOS + "_" + runtime.GOARCH + ".tar.gz"

// installer runs install.sh against a loopback server that is laid out as GitHub's releases are.
type installer struct{ *home }

func newInstaller(t *testing.T) installer {
	t.Helper()
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("install.sh needs curl")
	}
	h := newHome(t)
	server := httptest.NewServer(http.FileServer(http.Dir(h.path("~/releases"))))
	t.Cleanup(server.Close)
	script, err := filepath.Abs(filepath.Join(moduleRoot, "install.sh"))
	must(t, err)
	h.env = append(h.env, "AGENTIC_INSTALL_BASE_URL="+server.URL, "INSTALL="+script)
	return installer{h}
}

// publish adds an archive that holds program to a release, with its checksum.
func (i installer) publish(release, name string, program []byte) {
	var packed bytes.Buffer
	zipped, err := gzip.NewWriterLevel(&packed, gzip.NoCompression)
	must(i.t, err)
	archive := tar.NewWriter(zipped)
	must(i.t, archive.WriteHeader(&tar.Header{Name: "agentic", Mode: 0o755, Size: int64(len(program))}))
	_, err = archive.Write(program)
	must(i.t, errors.Join(err, archive.Close(), zipped.Close()))
	i.write("~/releases/"+release+"/"+name, packed.String())
	i.write("~/releases/"+release+"/checksums.txt", fmt.Sprintf("%064d  %s.sig\n%x  %[2]s\n", 0, name, sha256.Sum256(packed.Bytes())))
}

func printing(text string) []byte { return []byte("#!/bin/sh\necho " + text + "\n") }

func (i installer) says(command string, want ...string) {
	i.t.Helper()
	got := i.sh(command)
	for _, part := range want {
		if !strings.Contains(got, part) {
			i.t.Errorf("%s did not say %q:\n%s", command, part, got)
		}
	}
}

func TestInstallScriptInstallsAndUpgrades(t *testing.T) {
	t.Parallel()
	i := newInstaller(t)
	built, err := os.ReadFile(filepath.Join(binDir, "agentic"))
	must(t, err)
	i.publish("latest/download", nativeArchive, built)
	i.publish("download/v1.2.3", nativeArchive, printing("agentic 1.2.3"))

	i.says(`cat "$INSTALL" | sh`, "Installed agentic devel at "+i.path("~/.local/bin/agentic"), "not on your PATH", "doctor")
	// A server that is running keeps the file that it started from.
	i.sh("ln ~/.local/bin/agentic ~/running")
	i.says(`PATH=~/.local/bin:$PATH sh "$INSTALL" --version v1.2.3`, "Installed agentic 1.2.3", "\n  agentic doctor")
	i.says("~/running version; ~/.local/bin/agentic; echo holds $(ls -A ~/.local/bin).", "agentic devel\nagentic 1.2.3\nholds agentic.")
	i.says(`PATH=$PATH:"$PWD/my bin" sh "$INSTALL" --version=1.2.3 --dir 'my bin/'`, i.path("my bin/agentic"), "comes first on your PATH")
}

func TestInstallScriptPicksTheArchive(t *testing.T) {
	t.Parallel()
	i := newInstaller(t)
	i.write("~/fake/uname", "#!/bin/sh\nif [ $1 = -s ]; then echo $SYSTEM; else echo $MACHINE; fi\n")
	i.write("~/fake/sysctl", "#!/bin/sh\necho $TRANSLATED\n")
	i.sh("chmod +x ~/fake/*")
	for system, name := range map[string]string{
		"SYSTEM=Linux MACHINE=x86_64": "linux_amd64", "SYSTEM=Linux MACHINE=aarch64": "linux_arm64",
		"SYSTEM=Darwin MACHINE=x86_64": "darwin_amd64", "SYSTEM=Darwin MACHINE=x86_64 TRANSLATED=1": "darwin_arm64",
	} {
		i.publish("latest/download", "agentic_"+name+".tar.gz", printing(name))
		i.says(system+` PATH=~/fake:$PATH sh "$INSTALL"`, "Installed "+name)
	}
	i.says(`! SYSTEM=Linux MACHINE=riscv64 PATH=~/fake:$PATH sh "$INSTALL"`, "no release for riscv64", "go install")
	i.says(`! SYSTEM=MINGW64_NT PATH=~/fake:$PATH sh "$INSTALL"`, "agentic_windows_amd64.zip")
}

func TestInstallScriptFailsWithoutHarm(t *testing.T) {
	t.Parallel()
	i := newInstaller(t)
	i.write("~/.local/bin/agentic", "the one before")
	i.publish("download/v1.0.0", nativeArchive, printing("changed on the way"))
	i.sh("echo more >>~/releases/download/v1.0.0/" + nativeArchive)
	i.publish("download/v2.0.0", nativeArchive, printing("unlisted"))
	i.write("~/releases/download/v2.0.0/checksums.txt", "")
	i.publish("download/v3.0.0", nativeArchive, []byte("#!/bin/sh\nexit 1\n"))
	for options, want := range map[string]string{
		"--version 1.0.0": "has the checksum", "--version 2.0.0": "does not list", "--version 3.0.0": "does not run",
		"--version 4.0.0": "cannot download", "--version ../x": "not a version", "--version": "needs a value",
		"--force": "no option", "--dir ~/.gitconfig/bin": "cannot write",
	} {
		if got, err := i.trySh(`sh "$INSTALL" ` + options); err == nil || !strings.Contains(got, want) {
			t.Errorf("%s gave %v:\n%s", options, err, got)
		}
		if got := i.sh("ls -A ~/.local/bin; cat ~/.local/bin/agentic"); got != "agentic\nthe one before" {
			t.Fatalf("%s left %q", options, got)
		}
	}
}
