package tools

func packTools() []tool { return nil }
