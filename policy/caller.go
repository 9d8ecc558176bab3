package policy

// Scope is what a caller's token lets it do.
type Scope string

// The scopes. Stdio is trusted, and has ScopeAgentic.
const (
	ScopeAgentic Scope = "agentic" // every tool
	ScopeRead    Scope = "read"    // only what changes nothing
	ScopeGuest   Scope = "guest"   // only what is meant for guests; no file or shell tool
)

// Allows decides both whether a tool is listed and whether a call may run. An unknown scope allows nothing.
func (s Scope) Allows(changesNothing, forGuests bool) bool {
	return s == ScopeAgentic || s == ScopeRead && changesNothing || s == ScopeGuest && forGuests
}
