package tools

func searchTools() []tool { return nil }
