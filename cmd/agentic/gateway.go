package main

import "github.com/spf13/cobra"

func gatewayCommands() []*cobra.Command { return nil }
