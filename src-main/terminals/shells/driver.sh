# One lasting shell. Arguments: the stem of the command files, the state file, the folder to start in, and the mark.
# Each line that it reads is a fresh token, which asks it to run the file STEM.TOKEN and to answer with that token.
# The word `pipes` on the line asks it to watch for programs that fail before the end of a pipe, and `low` to lower
# its priority for good.
# On another machine there is no terminal. The shell then answers on its output, and tells the pipe AGENT_BELL so.
# Any further arguments name a program. The script then only runs that program, once, on its own streams.
__commands=$1 __command= __state=$2 __token= __words= __watch= __failed=0 __slot=0 __bell=$AGENT_BELL
unset AGENT_BELL

# The mark is set as a limit that Linux ignores. Every descendant inherits it, even with a new session or environment.
{ ulimit -S -x "$4" || ulimit -S -w "$4"; } 2>/dev/null

cd -- "$3" || exit
# The state is saved to STATE.0 and STATE.1 in turn, since a shell may be killed while it saves. STATE names the whole one.
if [ -s "$__state" ]; then
  read -r __slot <"$__state"
  command . "$__state.$__slot" 2>/dev/null
  # After `set -a`, the state holds this script's own variables too.
  command read -r __slot <"$__state"
fi
export AGENT_PROCESS_MARK="$4"
shift 4

if [ $# -gt 0 ]; then
  eval "unset AGENT_VARIABLES; $AGENT_VARIABLES" || exit
  command -v -- "$1" >/dev/null || { echo 'it was not found' >&2; exit 127; }
  [ -t 1 ] || printf .
  # In a sandbox this shell is process 1, and it stays to reap the program's orphans.
  (exec "$@")
  exit
fi

# Each command gets fresh streams, so no redirection lasts, and `set -x` does not trace this script's own lines.
exec 8>&1 2>/dev/null

# The arguments are the last pipe's exit codes and then $_, which this call thus preserves.
# Code 141 is no failure. It means that the reader had all that it wanted, as with `| head`.
__note_pipe() {
  while [ $# -gt 2 ]; do
    case $1 in 0 | 141) ;; *) __failed=$1 ;; esac
    shift
  done
}

__answer() {
  set +euvx
  if [ -n "$__watch" ]; then trap - DEBUG RETURN; set +T; fi
  # The app removes the command file of a shell that it has left to one long command.
  if [ -f "$__command" ]; then
    case $__slot in 0) __next=1 ;; *) __next=0 ;; esac
    {
      export -p
      if [ -n "$BASH_VERSION" ]; then declare -f; fi
      command printf '%s\n' 'cd -- "$PWD"'
    } >|"$__state.$__next" && command printf '%s\n' "$__next" 1<>"$__state" && __slot=$__next
  fi
  if [ -z "$__bell" ]; then
    command printf '<%s:%s:%s:%s>' "$__token" "$1" "$2" "$__failed" >/dev/tty
  elif [ "$1" = end ]; then
    command printf '<%s:end:%s:%s>' "$__token" "$2" "$__failed"
    command printf '%s\n' "$__token" 1<>"$__bell"
  fi
}

# Output that is still in the terminal when its last process ends can be lost, so the shell waits to be ended.
trap '{ __answer exit "$?"; command read -r __token </dev/tty; } 2>/dev/null' EXIT

# Git Bash has a second id, by which Windows knows it.
__id=0
if [ "$OSTYPE" = msys ] || [ "$OSTYPE" = cygwin ]; then command read -r __id <"/proc/$$/winpid"; fi
command printf '<shell:ready:%d>' "$__id"
while IFS=' ' command read -r __token __words; do
  case $__token in '' | *[!0-9a-f]*) continue ;; esac
  __command=$__commands.$__token __failed=0 __watch=
  case $__words in *pipes*) __watch=${BASH_VERSION:+yes} ;; esac
  # In the bash 3.2 of macOS a trap overwrites PIPESTATUS, so a command that reads it is not watched.
  case $__watch$BASH_VERSION in yes3.*) case $(<"$__command") in *PIPESTATUS*) __watch= ;; esac ;; esac
  # When memory runs out, Linux ends the process with the highest score. The window's own have scores of up to 300.
  case $__words in *low*) command -p renice 5 -p $$; command printf 500 >|/proc/self/oom_score_adj ;; esac >/dev/null
  # Unlike pipefail, these traps change nothing about how the command runs.
  if [ -n "$__watch" ]; then set -T; trap '{ __note_pipe "${PIPESTATUS[@]}" "$_"; } 2>/dev/null' DEBUG RETURN; fi
  command printf '<%s:start:0>' "$__token"
  # This loop absorbs a stray `break` or `continue`. Without `command`, a syntax error ends any shell but bash.
  for __once in 1; do
    if [ -n "$BASH_VERSION" ]; then . "$__command"; else command . "$__command"; fi
  done </dev/null >&8 2>&8 8>&-
  __answer end "$?"
done
