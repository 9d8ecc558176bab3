package tunnel

import (
	"net/url"
	"testing"
)

func FuzzOutputNamesOnlyAnOrigin(f *testing.F) {
	f.Add("2026-01-01T00:00:00Z INF |  https://calm-otter.trycloudflare.com  |")
	f.Add(`2026-01-01T00:00:00Z ERR Register tunnel error from server side error="Unauthorized: Tunnel not found"`)
	f.Add(`{"lvl": "info", "msg": "started tunnel", "addr": "http://localhost:7676", "url": "https://Calm.ngrok-free.dev/"}`)
	f.Fuzz(func(t *testing.T, line string) {
		for _, said := range []report{readCloudflared(line), readQuickTunnel(line), readNgrok(line, "http://127.0.0.1:7676")} {
			if said.origin == "" {
				continue
			}
			if address, err := url.Parse(said.origin); err != nil || address.Hostname() == "" || said.origin != "https://"+address.Host {
				t.Errorf("%q gives the origin %q", line, said.origin)
			}
		}
	})
}
