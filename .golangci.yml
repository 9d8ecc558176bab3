version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam

  exclusions:
    rules:
      # A deferred Close is for what was only read. Code that writes checks its own.
      - linters: [errcheck]
        source: '^\s*defer .*\.Close\(\)'
      # These names are deprecated only for other modules, which cannot make their arguments.
      - linters: [staticcheck]
        text: 'SA1019: .* internal type'

  settings:
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - (io.ReadCloser).Close
        - (*os.Root).Close

    nolintlint:
      require-explanation: true
      require-specific: true

    revive:
      rules:
        - name: blank-imports
        - name: context-as-argument
        - name: context-keys-type
        - name: dot-imports
        - name: error-naming
        - name: error-return
        - name: error-strings
        - name: errorf
        - name: exported
          arguments: [disable-stuttering-check]
        - name: increment-decrement
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: time-naming
        - name: unreachable-code
        - name: var-declaration

    # A package imports only from the rows below its own (docs/architecture.md).
    # Each rule guards one package against the files of its row and the rows below.
    # Its last pattern exempts the package itself and any named exception.
    # A new package needs a rule and a place in its row's pattern.
    depguard:
      rules:
        # Row 0
        config:
          files:
            - &row0 "${config-path}/internal/{config,fault,snip,paths,lang,words,redact,private,shallow,inuse,browser,jsonline}/**"
            - "!$test"
            - "!${config-path}/internal/config/**"
          deny: [{pkg: github.com/agentic/agentic/internal/config, desc: &why import only from lower rows}]
        fault: # exception: config, paths
          files: [*row0, "!$test", "!${config-path}/internal/{fault,config,paths}/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/fault, desc: *why}]
        snip:
          files: [*row0, "!$test", "!${config-path}/internal/snip/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/snip, desc: *why}]
        paths: # exception: config
          files: [*row0, "!$test", "!${config-path}/internal/{paths,config}/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/paths, desc: *why}]
        lang:
          files: [*row0, "!$test", "!${config-path}/internal/lang/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/lang, desc: *why}]
        words:
          files: [*row0, "!$test", "!${config-path}/internal/words/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/words, desc: *why}]
        redact:
          files: [*row0, "!$test", "!${config-path}/internal/redact/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/redact, desc: *why}]
        private:
          files: [*row0, "!$test", "!${config-path}/internal/private/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/private, desc: *why}]
        inuse: # exception: private
          files: [*row0, "!$test", "!${config-path}/internal/{inuse,private}/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/inuse, desc: *why}]
        browser:
          files: [*row0, "!$test", "!${config-path}/internal/browser/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/browser, desc: *why}]
        jsonline:
          files: [*row0, "!$test", "!${config-path}/internal/jsonline/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/jsonline, desc: *why}]
        shallow:
          files: [*row0, "!$test", "!${config-path}/internal/shallow/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/shallow, desc: *why}]

        # Row 1
        policy: # exception: envfile
          files:
            - *row0
            - &row1 "${config-path}/{policy,internal/{tree,textfile,patch,diff,sandbox,gitcli,objects,state,outline,frontmatter,userfile,bridge,llm,proc,mcpclient,gitstate,syntax,inspect,picture,envfile,signin,clone}}/**"
            - "!$test"
            - "!${config-path}/{policy,internal/envfile}/**"
          deny: [{pkg: github.com/agentic/agentic/policy, desc: *why}]
        tree: # exception: gitstate
          files: [*row0, *row1, "!$test", "!${config-path}/internal/{tree,gitstate}/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/tree, desc: *why}]
        textfile: # exception: tree, patch, userfile, gitstate, inspect
          files: [*row0, *row1, "!$test", "!${config-path}/internal/{gitstate,textfile,tree,patch,userfile,inspect}/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/textfile, desc: *why}]
        patch:
          files: [*row0, *row1, "!$test", "!${config-path}/internal/patch/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/patch, desc: *why}]
        diff: # exception: textfile, gitstate, inspect, syntax
          files: [*row0, *row1, "!$test", "!${config-path}/internal/{gitstate,diff,textfile,inspect,syntax}/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/diff, desc: *why}]
        proc:
          files: [*row0, *row1, "!$test", "!${config-path}/internal/proc/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/proc, desc: *why}]
        sandbox: # exception: proc
          files: [*row0, *row1, "!$test", "!${config-path}/internal/{sandbox,proc}/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/sandbox, desc: *why}]
        gitcli: # exception: tree, gitstate
          files: [*row0, *row1, "!$test", "!${config-path}/internal/{gitstate,gitcli,tree}/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/gitcli, desc: *why}]
        objects:
          files: [*row0, *row1, "!$test", "!${config-path}/internal/objects/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/objects, desc: *why}]
        state:
          files: [*row0, *row1, "!$test", "!${config-path}/internal/state/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/state, desc: *why}]
        outline: # exception: syntax
          files: [*row0, *row1, "!$test", "!${config-path}/internal/{outline,syntax}/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/outline, desc: *why}]
        syntax: # exception: inspect
          files: [*row0, *row1, "!$test", "!${config-path}/internal/{syntax,inspect}/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/syntax, desc: *why}]
        inspect:
          files: [*row0, *row1, "!$test", "!${config-path}/internal/inspect/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/inspect, desc: *why}]
        envfile:
          files: [*row0, *row1, "!$test", "!${config-path}/internal/envfile/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/envfile, desc: *why}]
        clone:
          files: [*row0, *row1, "!$test", "!${config-path}/internal/clone/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/clone, desc: *why}]
        picture:
          files: [*row0, *row1, "!$test", "!${config-path}/internal/picture/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/picture, desc: *why}]
        frontmatter:
          files: [*row0, *row1, "!$test", "!${config-path}/internal/frontmatter/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/frontmatter, desc: *why}]
        bridge:
          files: [*row0, *row1, "!$test", "!${config-path}/internal/bridge/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/bridge, desc: *why}]
        userfile:
          files: [*row0, *row1, "!$test", "!${config-path}/internal/userfile/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/userfile, desc: *why}]
        gitstate:
          files: [*row0, *row1, "!$test", "!${config-path}/internal/gitstate/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/gitstate, desc: *why}]
        mcpclient:
          files: [*row0, *row1, "!$test", "!${config-path}/internal/mcpclient/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/mcpclient, desc: *why}]
        signin:
          files: [*row0, *row1, "!$test", "!${config-path}/internal/signin/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/signin, desc: *why}]
        llm:
          files: [*row0, *row1, "!$test", "!${config-path}/internal/llm/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/llm, desc: *why}]

        # Row 2
        workspace:
          files:
            - *row0
            - *row1
            - &row2 "${config-path}/{workspace,checkpoints,skills,internal/{shell,search,relevance,project,gateway,packs,board,subagents,oauth,widgets,hosts,consent,lsp,secrets,tunnel}}/**"
            - "!$test"
            - "!${config-path}/workspace/**"
          deny: [{pkg: github.com/agentic/agentic/workspace, desc: *why}]
        checkpoints: # exception: workspace
          files: [*row0, *row1, *row2, "!$test", "!${config-path}/{checkpoints,workspace}/**"]
          deny: [{pkg: github.com/agentic/agentic/checkpoints, desc: *why}]
        consent:
          files: [*row0, *row1, *row2, "!$test", "!${config-path}/internal/consent/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/consent, desc: *why}]
        secrets: # exception: workspace
          files: [*row0, *row1, *row2, "!$test", "!${config-path}/{internal/secrets,workspace}/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/secrets, desc: *why}]
        packs: # exception: workspace
          files: [*row0, *row1, *row2, "!$test", "!${config-path}/{internal/packs,workspace}/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/packs, desc: *why}]
        skills: # exception: packs, workspace
          files: [*row0, *row1, *row2, "!$test", "!${config-path}/{skills,internal/packs,workspace}/**"]
          deny: [{pkg: github.com/agentic/agentic/skills, desc: *why}]
        shell:
          files: [*row0, *row1, *row2, "!$test", "!${config-path}/internal/shell/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/shell, desc: *why}]
        search:
          files: [*row0, *row1, *row2, "!$test", "!${config-path}/internal/search/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/search, desc: *why}]
        lsp:
          files: [*row0, *row1, *row2, "!$test", "!${config-path}/internal/lsp/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/lsp, desc: *why}]
        relevance:
          files: [*row0, *row1, *row2, "!$test", "!${config-path}/internal/relevance/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/relevance, desc: *why}]
        project:
          files: [*row0, *row1, *row2, "!$test", "!${config-path}/internal/project/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/project, desc: *why}]
        gateway:
          files: [*row0, *row1, *row2, "!$test", "!${config-path}/internal/gateway/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/gateway, desc: *why}]
        board:
          files: [*row0, *row1, *row2, "!$test", "!${config-path}/internal/board/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/board, desc: *why}]
        subagents:
          files: [*row0, *row1, *row2, "!$test", "!${config-path}/internal/subagents/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/subagents, desc: *why}]
        oauth:
          files: [*row0, *row1, *row2, "!$test", "!${config-path}/internal/oauth/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/oauth, desc: *why}]
        tunnel:
          files: [*row0, *row1, *row2, "!$test", "!${config-path}/internal/tunnel/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/tunnel, desc: *why}]
        widgets:
          files: [*row0, *row1, *row2, "!$test", "!${config-path}/internal/widgets/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/widgets, desc: *why}]
        hosts:
          files: [*row0, *row1, *row2, "!$test", "!${config-path}/internal/hosts/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/hosts, desc: *why}]

        # Row 3
        app:
          files: [*row0, *row1, *row2, "!$test"]
          deny: [{pkg: github.com/agentic/agentic/internal/app, desc: *why}]

        # Row 4
        tools:
          files: [*row0, *row1, *row2, &row3 "${config-path}/internal/app/**", "!$test"]
          deny: [{pkg: github.com/agentic/agentic/tools, desc: *why}]
        through-app:
          files: [&row4 "${config-path}/tools/**", "!$test"]
          deny:
            - {pkg: github.com/agentic/agentic/internal/state, desc: &viaApp go through internal/app}
            - {pkg: github.com/agentic/agentic/internal/sandbox, desc: *viaApp}
            - {pkg: github.com/agentic/agentic/internal/bridge, desc: *viaApp}

        # Row 5
        server:
          files:
            - *row0
            - *row1
            - *row2
            - *row3
            - *row4
            - &row5 "${config-path}/internal/{server,runner,doctor,hooks,console}/**"
            - "!$test"
            - "!${config-path}/internal/server/**"
          deny: [{pkg: github.com/agentic/agentic/internal/server, desc: *why}]
        doctor:
          files: [*row0, *row1, *row2, *row3, *row4, *row5, "!$test", "!${config-path}/internal/doctor/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/doctor, desc: *why}]
        console:
          files: [*row0, *row1, *row2, *row3, *row4, *row5, "!$test", "!${config-path}/internal/console/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/console, desc: *why}]
        hooks: # exception: doctor
          files: [*row0, *row1, *row2, *row3, *row4, *row5, "!$test", "!${config-path}/internal/{hooks,doctor}/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/hooks, desc: *why}]
        runner: # exception: doctor
          files: [*row0, *row1, *row2, *row3, *row4, *row5, "!$test", "!${config-path}/internal/{runner,doctor}/**"]
          deny: [{pkg: github.com/agentic/agentic/internal/runner, desc: *why}]

        # Rows 5 and 6
        cmd:
          files: [*row5, "${config-path}/cmd/**", "!$test"]
          deny: [{pkg: github.com/agentic/agentic/internal/state, desc: *viaApp}]

        # For tests only
        foldfs:
          files: ["!$test"]
          deny: [{pkg: github.com/agentic/agentic/internal/foldfs, desc: only tests may import it}]
        portable:
          files: ["!$test"]
          deny: [{pkg: github.com/agentic/agentic/internal/portable, desc: only tests may import it}]

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
