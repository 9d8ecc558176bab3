package tools

func agentTools() []tool { return nil }

// profileSection lists the subagent profiles for open_workspace.
func (r *request) profileSection(map[string]any) string { return "" }
