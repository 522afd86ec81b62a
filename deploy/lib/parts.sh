# shellcheck shell=bash
# Named background processes, recorded in $STATE/parts and logged in $STATE/logs.

# Each part leads a process group, so Ctrl-C reaches this script alone, which stops them in order.
spawn() {
  set -m
  "${@:2}" </dev/null &
  set +m
  process_record $! >"$STATE/parts/$1"
}

# start_part NAME COMMAND...
start_part() {
  local log=$STATE/logs/$1.log
  [[ ! -f $log ]] || mv -f "$log" "$log.previous"
  spawn "$@" >"$log" 2>&1
  disown
}

# Runs a command to its end. Unlike with a foreground command, a signal is handled at once.
step() {
  local status=0
  spawn step "$@"
  wait $! || status=$?
  rm -f "$STATE/parts/step"
  return "$status"
}

check_parts() {
  local record log
  for record in "$STATE"/parts/*; do
    if [[ ! -f $record ]] || is_running "$record"; then continue; fi
    log=$STATE/logs/${record##*/}.log
    tail -n 15 "$log" >&2
    die "${record##*/} has stopped; its log is $log"
  done
}

succeeds_while_parts_run() {
  check_parts
  quietly "$@"
}

# await WHAT COMMAND...
await() {
  eventually 300 succeeds_while_parts_run "${@:2}" || die "gave up waiting for $1; the logs are in $STATE/logs"
}

free_port() {
  mkdir -p "$STATE/ports"
  node "$ROOT/deploy/lib/free-port.mjs" "$STATE/ports/$1"
}

# claim_port NAME: sets PORT, to the same as last time if that is free.
claim_port() {
  PORT=$(free_port "$1")
  write_if_changed "$STATE/ports/$1" <<<"$PORT"
}

# signal_groups SIGNAL GROUP...
signal_groups() {
  local group
  for group in "${@:2}"; do kill "-$1" -- "-$group" 2>/dev/null || true; done
}

groups_are_empty() {
  ps -A -o pgid= -o stat= | awk -v groups=" $* " '$2 !~ /^Z/ && index(groups, " " $1 " ") { found = 1 } END { exit found }'
}

# stop_groups SECONDS GROUP...: asks, and after that long insists.
stop_groups() {
  (($# > 1)) || return 0
  signal_groups TERM "${@:2}"
  eventually "$1" groups_are_empty "${@:2}" && return
  signal_groups KILL "${@:2}"
  eventually 10 groups_are_empty "${@:2}" || say "process groups ${*:2} would not stop"
}

# stop_parts SECONDS NAME...
stop_parts() {
  local name groups=("$1")
  for name in "${@:2}"; do
    if is_running "$STATE/parts/$name"; then groups+=("$(recorded_pid "$STATE/parts/$name")"); fi
  done
  stop_groups "${groups[@]}"
  for name in "${@:2}"; do rm -f "$STATE/parts/$name"; done
}
