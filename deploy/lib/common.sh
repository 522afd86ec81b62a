# shellcheck shell=bash
# What every script in the project starts from.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
TOOLS=$ROOT/.tools

say() { printf '%s\n' "$*" >&2; }

die() {
  say "${0##*/}: $*"
  exit 1
}

has() { command -v "$1" >/dev/null; }

# Prints the comment at the top of the running script.
usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"; }

# Quotes a value for any POSIX shell.
quote() { printf "'%s'" "$(printf '%s' "$1" | sed "s/'/'\\\\''/g")"; }

# write_if_changed FILE: replaces FILE with standard input in one step, unless they are equal.
write_if_changed() {
  local content
  content=$(cat)
  [[ -f $1 && $(<"$1") == "$content" ]] && return
  printf '%s\n' "$content" >"$1.$$"
  mv -f "$1.$$" "$1"
}

# eventually SECONDS COMMAND...: repeats the command until it succeeds or the time is up.
eventually() {
  local deadline=$((SECONDS + $1))
  shift
  until "$@"; do
    ((SECONDS < deadline)) || return 1
    sleep 0.2
  done
}

quietly() { "$@" >/dev/null 2>&1; }

# Puts the programs that deploy/tools installed on PATH.
use_tools() {
  # shellcheck source=/dev/null
  . "$TOOLS/env"
}
