# shellcheck shell=bash
# Process ids in files. An id is kept with its start time, so a reused one is never signalled.

# Prints nothing for a process that has ended.
process_birth() {
  local stat fields
  if [[ -d /proc/self ]]; then
    { read -r stat <"/proc/$1/stat"; } 2>/dev/null || return 0
    read -ra fields <<<"${stat##*) }"
    [[ ${fields[0]} == Z ]] || echo "${fields[19]} $(</proc/sys/kernel/random/boot_id)"
  else
    LC_ALL=C TZ=UTC ps -o lstart= -p "$1" | xargs || true
  fi
}

process_record() { echo "$1 $(process_birth "$1")"; }

# is_running FILE
is_running() {
  local pid birth
  { read -r pid birth <"$1"; } 2>/dev/null && [[ -n $birth && $(process_birth "$pid") == "$birth" ]]
}

has_ended() { ! is_running "$1"; }

recorded_pid() { cut -d' ' -f1 "$1"; }
