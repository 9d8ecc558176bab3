package tools

import "context"

func boardTools() []tool { return nil }

// Board returns the board's state, ready to encode as a JSON object with "agents" and "tasks", or nil if it is off.
func (s *Service) Board(context.Context) (any, error) { return nil, nil }

// WatchBoard calls changed after each change to the board, by any process, until ctx ends. It returns at once if the board is off.
func (s *Service) WatchBoard(context.Context, func()) {}
