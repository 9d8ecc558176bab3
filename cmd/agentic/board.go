package main

import "github.com/spf13/cobra"

func boardCommands() []*cobra.Command { return nil }
