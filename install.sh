#!/bin/sh
# Installs a release of Agentic for this user. Run it with --help for the options.
set -eu

usage() {
	cat <<'END'
Usage: install.sh [--version VERSION] [--dir FOLDER] [--base-url URL]

  --version VERSION  the release to install, such as 1.2.3 (default: latest)
  --dir FOLDER       where the program goes (default: ~/.local/bin)
  --base-url URL     a mirror of the releases page, holding download/vVERSION/
                     and latest/download/

AGENTIC_INSTALL_VERSION, AGENTIC_INSTALL_DIR and AGENTIC_INSTALL_BASE_URL set the same.
END
}

fail() {
	printf 'install.sh: %s\n' "$@" >&2
	exit 1
}

has() { command -v "$1" >/dev/null 2>&1; }

read_options() {
	version=${AGENTIC_INSTALL_VERSION:-latest}
	dir=${AGENTIC_INSTALL_DIR:-${HOME:+$HOME/.local/bin}}
	base=${AGENTIC_INSTALL_BASE_URL:-https://github.com/agentic/agentic/releases}
	while [ $# -gt 0 ]; do
		option=${1%%=*}
		case $option in
		-h | --help) usage && exit ;;
		--version | --dir | --base-url) ;;
		*) fail "there is no option $1. The options are --version, --dir and --base-url." ;;
		esac
		if [ "$option" != "$1" ]; then
			value=${1#*=}
		elif [ $# -gt 1 ]; then
			shift
			value=$1
		else
			value=
		fi
		[ -n "$value" ] || fail "$option needs a value."
		case $option in
		--version) version=$value ;;
		--dir) dir=$value ;;
		--base-url) base=$value ;;
		esac
		shift
	done
	case $dir in
	'') fail "HOME is not set. Name a folder with --dir." ;;
	/*) ;;
	\~ | \~/*) dir=$HOME${dir#?} ;;
	*) dir=$PWD/$dir ;;
	esac
	dir=${dir%/}
	case ${version#v} in
	latest) release=${base%/}/latest/download ;;
	*[!0-9A-Za-z.+-]* | [!0-9]* | '') fail "$version is not a version. Give one such as 1.2.3, or latest." ;;
	*) release=${base%/}/download/v${version#v} ;;
	esac
}

choose_archive() {
	from_source="With Go, run: go install github.com/agentic/agentic/cmd/agentic@latest"
	case $(uname -s) in
	Linux) os=linux ;;
	Darwin) os=darwin ;;
	MINGW* | MSYS* | CYGWIN*) fail "on Windows, unpack agentic_windows_amd64.zip (or arm64) from $base" ;;
	*) fail "there is no release for $(uname -s)." "$from_source" ;;
	esac
	case $(uname -m) in
	x86_64 | amd64) arch=amd64 ;;
	aarch64 | arm64) arch=arm64 ;;
	*) fail "there is no release for $(uname -m)." "$from_source" ;;
	esac
	# A shell under Rosetta reports Intel on Apple silicon.
	if [ $os = darwin ] && [ "$(sysctl -n sysctl.proc_translated 2>/dev/null)" = 1 ]; then
		arch=arm64
	fi
	archive=agentic_${os}_$arch.tar.gz
}

download() {
	if has curl; then
		curl --fail --silent --show-error --location --proto-redir =https --retry 2 --output "$work/$1" --url "$release/$1"
	elif has wget; then
		wget -q -O "$work/$1" -- "$release/$1"
	else
		fail "downloading needs curl or wget. Install one of them."
	fi || fail "cannot download $release/$1" "Check the version and the connection. The releases are at $base"
}

sha256() {
	if has sha256sum; then
		sha256sum
	elif has shasum; then
		shasum -a 256
	elif has openssl; then
		openssl dgst -sha256 -r
	else
		fail "verifying the download needs sha256sum, shasum or openssl. Install one of them."
	fi
}

verify() {
	expected=$(awk -v name="$archive" '$2 == name { print $1 }' "$work/checksums.txt")
	[ -n "$expected" ] || fail "$release/checksums.txt does not list $archive, so nothing was installed."
	actual=$(sha256 <"$work/$archive")
	[ "${actual%% *}" = "$expected" ] ||
		fail "$archive has the checksum ${actual%% *}, not $expected, so nothing was installed." \
			"Try again. If it still differs, do not use this download."
}

advise() {
	printf 'Installed %s at %s\n' "$installed" "$dir/agentic"
	run=agentic
	case :$PATH: in
	*:"$dir":* | *:"$dir/":*)
		found=$(command -v agentic || true)
		if [ "$(dirname "$found")" != "$dir" ]; then
			run="\"$dir/agentic\""
			printf '\n%s comes first on your PATH. Remove it to use this one.\n' "$found"
		fi
		;;
	*)
		run="\"$dir/agentic\""
		# shellcheck disable=SC2016 # The reader's shell expands it.
		printf '\nThat folder is not on your PATH. Add this line to the profile of your shell:\n  export PATH="%s:$PATH"\n' "$dir"
		;;
	esac
	printf '\nNext, connect a host and check the set-up:\n  %s install --help\n  %s doctor\n' "$run" "$run"
}

main() {
	read_options "$@"
	choose_archive
	[ ! -d "$dir/agentic" ] || fail "$dir/agentic is a folder. Move it, or choose another place with --dir."
	# Working beside the target makes the last step one rename, which also leaves a running server intact.
	work=$(mkdir -p "$dir" && mktemp -d "$dir/.agentic-install.XXXXXX") ||
		fail "cannot write to $dir. Choose a folder of your own with --dir."
	trap 'rm -rf "$work"' EXIT
	trap 'exit 1' HUP INT TERM

	download checksums.txt
	download "$archive"
	verify
	tar -xzOf "$work/$archive" agentic >"$work/agentic" || fail "cannot unpack $archive, so nothing was installed."
	chmod 755 "$work/agentic"
	installed=$("$work/agentic" version </dev/null) || fail "the program does not run from $dir, so nothing was installed."
	mv -f "$work/agentic" "$dir/agentic"
	advise
}

# Called last, so that a download of this script that was cut short does nothing.
main "$@"
