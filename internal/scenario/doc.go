// Package scenario tests the built binary through a real MCP client.
//
// Each file in testdata is one scenario, in txtar form: a script, then fixture
// files. Run one, or rewrite what it expects, with
//
//	go test ./internal/scenario -run Scenarios/NAME [-update]
//
// An example:
//
//	# An edit can be undone.
//	$ git init -q && git add . && git commit -qm start
//	call open_workspace {"path": "<project>"}
//	| ...
//	= ...
//	call edit {"path": "a.txt",
//	    "edits": [{"oldText": "one", "newText": "two"}]}
//	| Edited a.txt...
//	| ...
//	= changed: ["a.txt"]
//	= undo: "<cp1>"
//	! call read {"path": "missing.txt"}
//	| ...
//	= error: "not_found"
//	$ cat a.txt
//	| two
//
//	-- a.txt --
//	one
//
// # The scratch home
//
// Every scenario has its own home, with a fixed Git identity and fixed commit
// dates. The server and the commands start in the folder "project" within it.
// Fixture files go there, or into the home if their name starts with "~/".
//
// # Steps
//
//	call TOOL [JSON]   call a tool, starting the server if need be
//	$ COMMAND          run bash -e; agentic is on the PATH
//	tools              list the tools that are on
//	instructions       show the server's instructions
//	env NAME=VALUE     set a variable for later commands and servers
//	roots PATH...      have the client offer these MCP roots to later servers
//	restart            stop the server, which must exit cleanly
//	kill               kill the server, as kill -9 does
//	mask NAME REGEXP   show each match, or its first group, as <NAME1>, <NAME2>
//
// A call must succeed and a command must exit with 0, unless "! " comes before
// it: then it must fail. The -update flag never changes that. A step continues
// on lines that start with a tab or a space, less the first such line's indent.
// Blank lines and lines that start with "#" are comments. A running server does
// not see env or roots, so a call after either needs restart or kill first.
//
// A tool that takes workspaceId is given the last one opened, unless the call
// has one. Write "workspaceId": null to send none.
//
// # Expectations
//
// A step is followed by all that it gives: "| " before each line of text (for a
// command, stdout and stderr together), then "= " before each fact, in order of
// name. An image is the line "[image/png, 68 bytes]". Control characters other
// than a tab, and bytes that are not UTF-8, are escaped as in Go.
//
// Within a line, "..." matches any text. The line "| ..." matches any number of
// lines of text, and "= ..." any number of facts. The -update flag keeps a step's
// text, or its facts, as written while they match. Otherwise it rewrites them,
// keeping only the wildcards within lines that still match.
//
// # Placeholders
//
// What differs between runs is shown as a placeholder:
//
//	<home> <project> <tmp>    the scratch folders
//	<ws1> <cp1> <plan1>       ids, numbered by first appearance
//	<session1> <worktree1>    session ids, and the roots of worktrees
//	<time> <duration>         a timestamp, and what follows "Wall time:"
//	<sandbox>                 what this system confines commands with
//
// All but the last three can be used in later steps, and the folders in fixtures
// too. An id that a step spells out, such as ws_unknown, is shown as it is.
//
// # Tests that need code
//
// Use newHome and its start method, as process_test.go does.
package scenario
