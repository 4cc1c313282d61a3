# Prints what Muster needs to know of a machine, one fact a line, and clears away what no project has used for a month.
# The lines before it set `lasting`, the folder for projects' files in a pod, which is empty for any other machine.
# A sandbox cannot mount at a path that has a link in it.
root=$(cd -P "${session%/sessions/*}" && pwd) || exit
echo "root $root"
echo "system $(uname)"

# A changed file is known by its time, so whole seconds would hide a second change.
true >"$session/empty"
{ TZ=UTC0 stat -c %z "$session/empty" 2>/dev/null || stat -f %Fc "$session/empty"; } | grep -q '[.].*[1-9]' ||
  { echo 'its stat, or its disk, gives the times of files only in whole seconds' >&2; exit 1; }

if [ -z "$lasting" ]; then
  cache=$root
  if ! command -v bwrap >/dev/null; then
    echo 'unconfined It has no bubblewrap.'
  elif ! why=$(bwrap --unshare-pid --unshare-ipc --ro-bind / / --dev /dev --proc /proc sh -c : 2>&1); then
    echo unconfined "Its bubblewrap does not work:" $why
  fi
elif [ -d "$lasting" ]; then
  [ -w "$lasting" ] || { echo "its pod's user cannot write to $lasting. Give that user the volume, as with fsGroup or chown." >&2; exit 1; }
  cache=$lasting
fi
if [ -n "$cache" ]; then
  echo "cache $cache"
  for used in "$cache"/projects/*/used; do
    [ -z "$(find "$used" -mtime +30 2>/dev/null)" ] || { chmod -R u+rwx "${used%/used}"; rm -rf "${used%/used}"; }
  done
fi

command . "$session/environment" 2>/dev/null
echo "shell $(if command -v bash >/dev/null; then echo bash; else echo sh; fi)"
! command -v git >/dev/null || echo 'git yes'
awk 'BEGIN { for (name in ENVIRON) print "variable", name }'
