# shellcheck shell=bash

# require_packages PROGRAM_OR_FILE:PACKAGE...: as root, installs the Debian packages that are missing.
require_packages() {
  local pair missing=() apt=(apt-get -qq -o DPkg::Lock::Timeout=600)
  for pair; do has "${pair%%:*}" || [[ -e ${pair%%:*} ]] || missing+=("${pair##*:}"); done
  ((${#missing[@]} > 0)) || return 0
  { ((EUID == 0)) && has apt-get; } || die "install these Debian packages, or their equivalents: ${missing[*]}"
  say "Installing ${missing[*]}"
  # One unreachable source need not matter: the install says if it does.
  "${apt[@]}" update >/dev/null || true
  DEBIAN_FRONTEND=noninteractive "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >/dev/null
}
