package tools

func projectTools() []tool { return nil }
