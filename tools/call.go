package tools

import "encoding/json"

// Info describes a tool to a host.
type Info struct {
	Name        string
	Title       string
	Description string
	Schema      json.RawMessage
	ReadOnly    bool
	Destructive bool
	OpenWorld   bool
}

// Call is one request to run a tool.
type Call struct {
	Name      string
	Arguments json.RawMessage
	// HostRoots are the folders that the host offers. They count only where
	// the settings name no roots.
	HostRoots []string
	// Progress, if not nil, is told what a slow call is waiting for.
	Progress func(message string)
	// Confirm, if not nil, asks the person a question. An error means that there is no answer.
	Confirm func(question string) (yes bool, err error)
}

// Result is the answer to a Call. Text is enough alone; Facts are for programs.
type Result struct {
	Text    string
	Images  []Image
	Facts   map[string]any
	IsError bool
}

// Image is a picture in a Result.
type Image struct {
	MIMEType string
	Data     []byte
}
