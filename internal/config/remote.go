package config

func remoteSettings() []setting { return nil }
