version: 2
project_name: agentic

builds:
  - main: ./cmd/agentic
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

# install.sh relies on these names. They hold no version, so that releases/latest/download/NAME finds the newest.
archives:
  - name_template: "{{ .ProjectName }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [LICENSE, README.md*]

checksum:
  name_template: checksums.txt
  algorithm: sha256

release:
  prerelease: auto
  extra_files:
    - glob: install.sh

changelog:
  sort: asc
