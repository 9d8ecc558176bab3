package tools

func gatewayTools() []tool { return nil }
