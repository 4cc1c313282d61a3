# Kills every process whose mark begins with the pattern $1, and returns once they are gone. It runs in containers too.
# With list as $2, it only prints a line for each process, with its id and its parent's.
# With STOP, CONT or HUP as $2, it sends them that signal instead.

marked() {
  if [ -r /proc/self/stat ]; then
    grep -lsE "^Max file locks +$1|AGENT_PROCESS_MARK=$1" /proc/[0-9]*/limits /proc/[0-9]*/environ |
      while IFS=/ read -r _ _ pid _; do
        read -r stat <"/proc/$pid/stat" || continue
        case ${stat##*) } in Z*) ;; *) echo "$pid" ;; esac
      done
  else
    # macOS shows no limits, and hides the environment of some programs, so descendants and terminals count too.
    ps -axEww -o pid=,ppid=,tty=,state=,command= | MARK=$1 awk '
      $4 ~ /^Z/ { next }
      { parent[$1] = $2; tty[$1] = $3 }
      $0 ~ ("AGENT_PROCESS_MARK=" ENVIRON["MARK"]) { found[$1] = 1 }
      $0 ~ ("/control/driver[.]sh .* " ENVIRON["MARK"]) { found[$1] = 1; if ($3 !~ /[?]/) owned[$3] = 1 }
      END {
        do {
          more = 0
          for (pid in parent) if (!(pid in found) && (parent[pid] in found || tty[pid] in owned)) found[pid] = more = 1
        } while (more)
        for (pid in found) print pid
      }'
  fi
}

exec 2>/dev/null
if [ "$2" = list ]; then
  for pid in $(marked "$1"); do
    if [ -r /proc/self/stat ]; then
      read -r stat <"/proc/$pid/stat" && set -- ${stat##*) } && echo "$pid $2"
    else
      echo "$pid $(ps -o ppid= -p "$pid")"
    fi
  done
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
while [ $((rounds += 1)) -le 200 ]; do
  killed=
  for pid in $(marked "$1"); do kill -9 "$pid" && killed=1; done
  [ -n "$killed" ] || exit 0
  [ "$rounds" -lt 3 ] || sleep 0.05
done
exit 1
