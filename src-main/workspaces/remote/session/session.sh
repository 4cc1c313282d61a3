# Muster's half of a session on another machine. It lies in the session's folder, and its arguments name one function.
#
# Muster sends numbered requests, each a line of shell with an optional payload, and `serve` runs each of them once.
# All that Muster is to get is a file in `data`, with a marker in `out`, until Muster has it removed. So neither side
# loses anything when a link drops. Every process carries a mark that begins with the session's id.
session=${0%/*}
id=${session##*/}
export LC_ALL=C
if [ ! -r /proc/self/environ ]; then export SWEEP_ON=darwin SWEEP_PS=/bin/ps; fi

# Gives this shell, and all that it starts, a mark. It is also a limit that Linux ignores, which outlasts `env -i`.
mark() {
  export AGENT_PROCESS_MARK="$1"
  { ulimit -S -x "$1" || ulimit -S -w "$1"; } 2>/dev/null
}

# A shell makes its background commands ignore Ctrl+C for good. The second setsid has to fork, which does not.
detach() {
  if command -v setsid >/dev/null; then setsid setsid sh "$0" "$@"; else sh "$0" "$@" <&0 & fi >/dev/null 2>&1
}

post() {
  true >"$session/out/$1" && echo "$1" 1<>"$session/bell"
}

# Posts its input in numbered pieces, and an empty one at the end. It stays at most 16 pieces ahead of Muster.
pump() {
  number=0 more=yes
  while [ -n "$more" ]; do
    piece=$1.$((number += 1))
    while [ -e "$session/out/$1.$((number - 16))" ]; do sleep 0.05; done
    # Output that cannot be kept must not pass for the end of the stream.
    dd bs=65536 count=1 >"$session/data/$piece" || { echo failed 1<>"$session/bell"; return; }
    [ -s "$session/data/$piece" ] || more=
    post "$piece"
  done
}

# Runs programs/$1 under the mark $1. Its output is the streams $1.1 and $1.2, and its exit code is the piece $1.0.1.
host() {
  program=$session/programs/$1
  {
    {
      (mark "$1"; unset LC_ALL; exec $(command -v setsid) sh "$program")
      echo $? >"$session/data/$1.0.1"
      [ ! -e "$program.after" ] || sh "$program.after" >/dev/null 2>&1
    } 2>&1 >&3 3>&- | pump "$1.2" 3>&-
  } 3>&1 | pump "$1.1"
  rm -f "$program" "$program.after" "$program.stop"
  post "$1.0.1"
}

# Sends what has been posted. A frame is its bytes, and then a line with the nonce and its label.
send() {
  for piece in "$session"/out/*; do [ ! -e "$piece" ] || send_piece "${piece##*/}"; done
  while read -r piece; do send_piece "$piece"; done
}

send_piece() {
  # A piece that is posted twice may be removed at any moment. Any other failure must not pass for the end of a stream.
  [ ! -s "$session/data/$1" ] || cat "$session/data/$1" || [ ! -e "$session/data/$1" ] || exit
  printf '\n%s %s\n' "$nonce" "$1" || exit
}

serve() {
  nonce=$1 payload=$session/payload-$1
  NL='
'
  # Only the newest link takes requests, since an old one may linger with some of them unread.
  echo "$nonce" >"$session/link"
  mkfifo "$session/bell-$1" && mv -f "$session/bell-$1" "$session/bell" || exit
  exec 7<>"$session/bell" 2>/dev/null
  read -r last <"$session/last"
  printf '\n%s begin\n%s\n%s ready\n' "$nonce" "$last" "$nonce"
  send <&7 7>&- &
  sender=$!
  while read -r number size request; do
    [ "$size" = 0 ] || { dd bs="$size" count=1 iflag=fullblock >"$payload" && read -r _; } || break
    read -r link <"$session/link" && [ "$link" = "$nonce" ] || break
    echo "$number" 1<>"$session/last"
    eval "$request" </dev/null 7>&- || echo failed >&7
    [ "$size" = 0 ] || echo "seen.$number" >&7
  done
  kill "$sender"
}

# Answers the request that Muster sends to show that it is alive.
beat() {
  echo "seen.$number" 1<>"$session/bell"
}

# Ends the session when no request has come for $2 rounds of $1 seconds.
watch() {
  echo $$ >"$session/watcher"
  # Someone may delete the folder while processes of the session run.
  read_scripts
  quiet=0 before=
  while [ "$quiet" -lt "$2" ]; do
    sleep "$1"
    read -r last <"$session/last" || break
    if [ "$last" = "$before" ]; then quiet=$((quiet + 1)); else quiet=0 before=$last; fi
  done
  close
}

read_scripts() {
  : "${clear:=$(cat "$session/clear.sh")}" "${sweep:=$(cat "$session/sweep.sh")}"
}

close() {
  read_scripts
  mark unlimited
  exec sh -c "$clear" clear "$session" "$sweep" "$nonce"
}

open() {
  mark "${id}0000000"
  detach watch "$2" "$3" </dev/null
  serve "$1"
}

# After a restart of the machine the folder may be there, although nothing of the session runs.
reopen() {
  read -r watcher <"$session/watcher" && kill -0 "$watcher" || { printf '\n%s begin\n\n%s restarted\n' "$1" "$1"; close; }
  mark "${id}0000000"
  serve "$1"
}

"$@"
