# shellcheck shell=bash
# Assertions for the tests in e2e/scripts. Later checks build on earlier ones, so a failure ends the script.

PASSED=0

# check DESCRIPTION COMMAND...
check() {
  local output
  if ! output=$("${@:2}" 2>&1); then
    printf 'FAILED %s\n%s\n%s: %d passed, 1 failed\n' "$1" "$output" "${0##*/}" "$PASSED"
    exit 1
  fi
  PASSED=$((PASSED + 1))
  echo "ok     $1"
}

# prints EXPECTED COMMAND...
prints() {
  local output
  output=$("${@:2}") || true
  [[ $output == "$1" ]] || { printf 'expected:\n%s\ngot:\n%s\n' "$1" "$output" && false; }
}

# refuses MESSAGE COMMAND...
refuses() {
  local output
  if output=$("${@:2}" 2>&1); then echo "it succeeded: $output" && return 1; fi
  [[ $output == *"$1"* ]] || { printf 'expected:\n%s\nin:\n%s\n' "$1" "$output" && false; }
}

conclude() { echo "${0##*/}: $PASSED passed, 0 failed"; }
