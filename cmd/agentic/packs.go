package main

import "github.com/spf13/cobra"

func packsCommands() []*cobra.Command { return nil }
