package server

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/agentic/agentic/internal/fault"
	"github.com/agentic/agentic/internal/oauth"
	"github.com/agentic/agentic/internal/snip"
	"github.com/agentic/agentic/tools"
)

// A visit is one HTTP request, its response, and what the log will say of them.
type visit struct {
	http.ResponseWriter
	r      *http.Request
	status int
	token  string // "" for an anonymous guest
	who    oauth.Identity
	load   *load // of that caller on this transport

	mu             sync.Mutex
	rpc, tool      string
	failed, reason string
}

// front is what every request passes through.
func (rm *remote) front(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		rm.visits.Add(1)
		defer rm.visits.Done()
		v, started := &visit{ResponseWriter: w, r: r}, time.Now()
		defer func() {
			if cause := recover(); cause != nil {
				rm.log.Error("request panicked", "panic", cause, "stack", string(debug.Stack()))
				v.refuse(http.StatusInternalServerError, fault.Internal, "internal error; the server's log has the details")
			}
			v.record(rm.log, time.Since(started))
		}()
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if rm.Guard.passes(v) {
			next.ServeHTTP(v, r)
		}
	})
}

func (v *visit) Unwrap() http.ResponseWriter { return v.ResponseWriter }

func (v *visit) WriteHeader(status int) {
	if v.status == 0 {
		v.status = status
		v.ResponseWriter.WriteHeader(status)
	}
}

// Write gives up on a client that has stopped reading.
func (v *visit) Write(data []byte) (int, error) {
	v.WriteHeader(http.StatusOK)
	_ = http.NewResponseController(v.ResponseWriter).SetWriteDeadline(time.Now().Add(transferWait)) // The write reports a closed connection.
	return v.ResponseWriter.Write(data)
}

func (v *visit) sendJSON(status int, data []byte) {
	v.Header().Set("Content-Type", "application/json")
	v.Header().Set("Content-Length", fmt.Sprint(len(data)))
	v.WriteHeader(status)
	if _, err := v.Write(data); err != nil {
		v.blame("client", "left before the reply")
	}
}

func (v *visit) answer(status int, value any) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		v.fail("cannot encode the reply", err)
		return
	}
	v.sendJSON(status, data.Bytes())
}

// problem is the body of every refusal outside JSON-RPC.
type problem struct {
	Code    fault.Code     `json:"code"`
	Message string         `json:"message"`
	Facts   map[string]any `json:"facts,omitempty"`
}

// refuse also logs message, so it must quote nothing that may be secret.
func (v *visit) refuse(status int, code fault.Code, message string) {
	v.blame(sideOf(status), message)
	v.answer(status, map[string]problem{"error": {Code: code, Message: message}})
}

// fail keeps the cause, which may name paths, for the log.
func (v *visit) fail(what string, cause error) {
	v.blame("server", what+": "+cause.Error())
	v.refuse(http.StatusInternalServerError, fault.Internal, what+"; the server's log has the details")
}

// body returns the request's body, or refuses the request.
func (v *visit) body() ([]byte, bool) {
	var data bytes.Buffer
	var err error = &http.MaxBytesError{}
	if v.r.ContentLength <= maxBody {
		_, err = data.ReadFrom(http.MaxBytesReader(v.ResponseWriter, v.r.Body, maxBody))
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		// A client that is still sending would see a reset instead of the refusal.
		if v.r.Header.Get("Expect") == "" && v.r.ContentLength <= maxLine {
			_, _ = io.CopyN(io.Discard, v.r.Body, maxLine) // The refusal is the same however that ends.
		}
		v.refuse(http.StatusRequestEntityTooLarge, fault.TooLarge, (&longLineError{limit: maxBody}).Error())
	} else if err != nil {
		v.refuse(http.StatusBadRequest, fault.InvalidArgument, "the body did not arrive whole; send it again")
	}
	return trimMessage(data.Bytes()), err == nil
}

func sideOf(status int) string {
	switch {
	case status >= http.StatusInternalServerError:
		return "server"
	case status >= http.StatusBadRequest:
		return "client"
	}
	return ""
}

// blame notes which side failed. The first failure is the cause of the others.
func (v *visit) blame(side, reason string) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.failed == "" {
		v.failed, v.reason = side, reason
	}
}

func (v *visit) called(tool string, result tools.Result) {
	if result.IsError {
		v.blame("tool", string(codeOf(result)))
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.tool = loggable(tool)
}

// codeOf returns the code of a failed call. Another server's failure has none of its own.
func codeOf(result tools.Result) fault.Code {
	if code, ok := result.Facts["error"]; ok {
		return fault.Code(fmt.Sprint(code))
	}
	return "tool_failed"
}

// record writes the visit's line. It holds no query, header, argument or result.
func (v *visit) record(log *slog.Logger, took time.Duration) {
	v.mu.Lock()
	defer v.mu.Unlock()
	failed, level := cmp.Or(v.failed, sideOf(v.status)), slog.LevelInfo
	switch {
	case failed == "server":
		level = slog.LevelError
	// Hosts meet these two refusals on their way in.
	case failed == "client" && v.status != http.StatusUnauthorized && v.status != http.StatusMethodNotAllowed:
		level = slog.LevelWarn
	case failed == "" && v.r.URL.Path == "/health":
		level = slog.LevelDebug
	}
	attrs := []slog.Attr{slog.String("method", clip(v.r.Method)), slog.String("path", loggable(v.r.URL.Path)), slog.Int("status", cmp.Or(v.status, http.StatusOK))}
	for _, pair := range [][2]string{
		{"client", clip(v.who.Client)}, {"scope", string(v.who.Scope)}, {"rpc", v.rpc}, {"tool", v.tool}, {"failed", failed}, {"reason", v.reason},
	} {
		if pair[1] != "" {
			attrs = append(attrs, slog.String(pair[0], pair[1]))
		}
	}
	log.LogAttrs(v.r.Context(), level, "request", append(attrs, slog.Duration("took", took.Round(10*time.Microsecond)))...)
}

// loggable hides the parts of a path or name that look like a token pasted in the wrong place.
func loggable(name string) string {
	parts := strings.Split(clip(name), "/")
	for i, part := range parts {
		if len(part) >= 16 && strings.Trim(part, "abcdefghijklmnopqrstuvwxyz._-") != "" {
			parts[i] = "…"
		}
	}
	return strings.Join(parts, "/")
}

func clip(text string) string { return snip.Marked(text, 100) }
