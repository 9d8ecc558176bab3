package tools

func contextTools() []tool { return nil }
