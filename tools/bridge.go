package tools

// bridgeEnv returns the variables with which a command can reach the server.
func (r *request) bridgeEnv() ([]string, error) { return nil, nil }
