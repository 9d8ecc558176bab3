package gateway

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	"github.com/agentic/agentic/internal/fault"
)

// ask returns an answer's JSON, or else its error's code.
func ask(t *testing.T, g *Gateway, access Access, q Query) string {
	t.Helper()
	raw, err := g.Ask(t.Context(), access, q)
	if err != nil {
		return string(fault.CodeOf(err))
	}
	return string(raw)
}

func TestSessionsKeepSeparateState(t *testing.T) {
	t.Parallel()
	g := open(t, object{"s": child("sdk"), "s_a": child("sdk"), "broken": object{"command": "false"}})
	mine, theirs := owner(), owner()
	theirs.Owner = "ws_other"
	count := func(id string) Query { return Query{Action: ActionCall, Server: "s", Tool: "count", SessionID: id} }
	for i, step := range []struct {
		access Access
		query  Query
		want   string
	}{
		{mine, count(""), `"text":"1"}]},"sessionId":"s_global"`},
		{mine, Query{Action: ActionCreateSession, Server: "s", ClientID: "one"}, `"sessionId":"s_one"`},
		{mine, count("s_one"), `"text":"1"`},
		{mine, Query{Action: ActionCreateSession, Server: "s", ClientID: "one"}, `"sessionId":"s_one"`},
		{mine, Query{Action: ActionSwitchSession, SessionID: "s_one"}, `"current":true`},
		{mine, count(""), `"text":"2"}]},"sessionId":"s_one"`},
		{theirs, count(""), `"text":"2"}]},"sessionId":"s_global"`},
		{theirs, count("s_one"), "unknown_session"},
		{theirs, Query{Action: ActionCloseSession, SessionID: "s_one"}, "unknown_session"},
		{theirs, Query{Action: ActionCloseSession, SessionID: "s_global"}, "forbidden"},
		{mine, count("s_a_global"), "invalid_argument"},
		{mine, Query{Action: ActionCreateSession, Server: "s", ClientID: "a_global"}, "conflict"},
		{mine, Query{Action: ActionCreateSession, Server: "broken", ClientID: "x"}, "server_unavailable"},
		{mine, Query{Action: ActionSessions, Server: "broken"}, `"count":1`},
		{mine, Query{Action: ActionCloseSession, SessionID: "s_one"}, `"status":"closed"`},
		{mine, count(""), `"text":"3"`},
		{mine, Query{Action: ActionCloseSession, SessionID: "s_global"}, `"status":"closed"`},
		{mine, count(""), `"text":"1"`},
		{mine, Query{Action: ActionCreateSession, Server: "s"}, `"sessionId":"s_1`},
	} {
		t.Log(i, step.query)
		if !t.Failed() {
			contains(t, ask(t, g, step.access, step.query), step.want)
		}
	}
}

func TestASessionClosesWhenIdleButNotWhileBusy(t *testing.T) {
	t.Parallel()
	g := open(t, object{"s": child("sdk")})
	ask(t, g, owner(), Query{Action: ActionCreateSession, Server: "s", ClientID: "x"})
	one := g.sessions[sessionKey{"", "s_x"}]
	ctx, cancel := context.WithCancel(t.Context())
	access := owner()
	access.Progress = func(Progress) {
		g.mu.Lock()
		g.idle = time.Nanosecond
		g.mu.Unlock()
		g.expire(sessionKey{"", "s_x"}, one)
		contains(t, ask(t, g, owner(), Query{Action: ActionSessions}), "s_x")
		cancel()
	}
	if _, err := g.Ask(ctx, access, Query{Action: ActionCall, Server: "s", Tool: "hang", SessionID: "s_x"}); fault.CodeOf(err) != fault.Cancelled {
		t.Fatal(err)
	}
	<-one.latest.gone
	contains(t, ask(t, g, owner(), Query{Action: ActionSessions}), "!s_x")
}

func TestReloadKeepsWhatIsUnchanged(t *testing.T) {
	t.Parallel()
	g := open(t, object{"kept": child("sdk"), "changed": child("sdk"), "gone": child("sdk")})
	for _, name := range []string{"kept", "changed", "gone"} {
		use(t, g, name+"__count", nil)
		ask(t, g, owner(), Query{Action: ActionCreateSession, Server: name, ClientID: "x"})
	}
	report, err := json.Marshal(g.reload(configOf(t, object{"kept": child("sdk", "toolBlacklist", "echo"), "changed": child("sdk", "NEW", 1), "added": child("sdk")})))
	must(t, err)
	contains(t, string(report), `"oldServers":["changed","gone","kept"],"newServers":["added","changed","kept"],"added":["added"],"removed":["gone"],"restarted":["changed"],"kept":["kept"]`)
	contains(t, use(t, g, "kept__count", nil)+use(t, g, "changed__count", nil), "21")
	contains(t, ask(t, g, owner(), Query{Action: ActionSessions}), "kept_x", "!changed_x", "!gone")
	contains(t, ask(t, g, owner(), Query{Action: ActionSchema, Server: "kept", Tool: "echo"}), "forbidden")
}
