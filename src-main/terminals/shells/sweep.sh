# Kills every process whose mark begins with the pattern $1, and returns once they are gone. It runs in containers too.
# With list as $2, it only prints a line for each process, with its id and its parent's, which is 0 on Windows.
# With STOP, CONT, HUP or INT as $2, it sends them that signal instead.
# SWEEP_ON names the platform, unless that is Linux. On Windows this runs in Git's shell, which has a /proc of its own.
# That holds the shells of Git and the programs that they started, Windows' own programs among them.

# The processes that the last round killed count as marked. One that is ending loses its environment, and so its mark,
# before it frees its ports and locks.
ending=

in_proc() {
  {
    grep -lsE "^Max file locks +$1|AGENT_PROCESS_MARK=$1" /proc/[0-9]*/limits /proc/[0-9]*/environ
    for pid in $ending; do echo "/proc/$pid"; done
  } | while IFS=/ read -r _ _ pid _; do
    read -r stat <"/proc/$pid/stat" || continue
    set -- ${stat##*) }
    # The state is only that of the first thread, so the number of threads matters too.
    [ "$1" = Z ] && [ "${18}" -le 1 ] || echo "$pid $2"
  done
}

# macOS shows no limits, and hides the environment of Apple's own programs, bash among them. A shell is therefore known
# by its arguments, and its descendants, their process groups and its terminal count too.
in_ps() {
  "$SWEEP_PS" -axEww -o pid=,ppid=,pgid=,tty=,state=,command= | MARK=$1 ENDING="$ending " awk '
    $5 ~ /^Z/ { next }
    { parent[$1] = $2; group[$1] = $3; tty[$1] = $4 }
    $0 ~ ("AGENT_PROCESS_MARK=" ENVIRON["MARK"]) || index(ENVIRON["ENDING"], " " $1 " ") { found[$1] = 1 }
    $0 ~ ("/control/driver[.]sh .* " ENVIRON["MARK"]) { found[$1] = 1; if ($4 !~ /[?]/) owned[$4] = 1 }
    END {
      do {
        more = 0
        for (pid in parent) {
          if (pid in found) continue
          if ((parent[pid] in found) || (group[pid] in found) || (tty[pid] in owned)) found[pid] = more = 1
        }
      } while (more)
      for (pid in found) print pid, parent[pid]
    }'
}

with_parents() {
  if [ "$SWEEP_ON" = darwin ]; then in_ps "$1"; else in_proc "$1"; fi
}

marked() {
  with_parents "$1" | while read -r pid _; do echo "$pid"; done
}

windows_ids() {
  files=
  for pid; do files="$files /proc/$pid/winpid"; done
  [ -z "$files" ] || cat $files
}

# Fails if none of these processes could be killed.
kill_all() {
  killed= ending=
  if [ "$SWEEP_ON" = win32 ]; then
    # What a program of Windows starts is not in /proc, so each one's whole tree is ended.
    trees=
    for id in $(windows_ids "$@"); do trees="$trees /pid $id" killed=1; done
    [ -z "$killed" ] || "$SWEEP_TASKKILL" /f /t $trees >/dev/null
  else
    for pid; do
      case "$ending " in *" $pid "*) continue ;; esac
      # Killing the group that a process leads also reaches a child that it has started since the list was made.
      if [ "$SWEEP_ON" = darwin ]; then kill -s KILL -- "-$pid" && killed=1; fi
      kill -9 "$pid" && killed=1 ending="$ending $pid"
    done
  fi
  [ -n "$killed" ]
}

exec 2>/dev/null
if [ "$2" = list ] && [ "$SWEEP_ON" = win32 ]; then
  for id in $(windows_ids $(marked "$1")); do echo "$id 0"; done
  exit 0
elif [ "$2" = list ]; then
  with_parents "$1"
  exit 0
fi
rounds=0
if [ -n "$2" ]; then
  # A process may start another before the signal reaches it, so this repeats until it finds no new process.
  before=
  while now=$(marked "$1" | sort -u) && [ "$now" != "$before" ] && [ $((rounds += 1)) -le 5 ]; do
    kill -s "$2" $now
    before=$now
    [ "$2" = STOP ] || break
  done
  exit 0
fi
# A round is slow on Windows, and cannot tell there that it has met a process which it may not end.
if [ "$SWEEP_ON" = win32 ]; then most=10; else most=200; fi
while [ $((rounds += 1)) -le "$most" ]; do
  kill_all $(marked "$1") || exit 0
  [ "$rounds" -lt 3 ] || sleep 0.05
done
exit 1
