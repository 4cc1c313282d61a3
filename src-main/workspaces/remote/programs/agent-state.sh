# Adds to the arguments of bubblewrap a private copy of one state folder of an outside agent, so that nothing which the
# agent plants there can later run outside the sandbox. The lines before it set `users`, the user's folder or file,
# `copy`, and `sessions`, which matches the names to leave out. That is empty for an agent whose habits are not known.
if [ -f "$users" ]; then
  set -- "$@" --ro-bind "$users" "$(readlink -f "$users")"
else
  (umask 077 && mkdir -p "$users" "$copy") && real=$(readlink -f "$users") || exit
  case $(readlink -f "$HOME")/ in "${real%/}"/*)
    echo "its state folder $users holds the whole home folder. Correct its \"stateDirs\" in the settings." >&2
    exit 1
  esac
  set -- "$@" --bind "$copy" "$real"
  for entry in "$real"/* "$real"/.[!.]*; do
    name=${entry##*/}
    # A journal without its database would corrupt the one that the agent makes.
    case $name in *-wal | *-shm | *-journal) owner=${name%-*} ;; *) owner=$name ;; esac
    if [ -n "$sessions" ] && printf '%s\n' "$owner" | grep -qE "$sessions"; then continue; fi
    if [ -f "$entry" ]; then
      cp "$entry" "$copy/$name"
    elif [ -d "$entry" ]; then
      # An unknown agent may need to write in any of its folders.
      if [ -z "$sessions" ]; then cp -RP "$entry/." "$copy/$name"; else set -- "$@" --ro-bind "$entry" "$real/$name"; fi
    fi
  done
fi
