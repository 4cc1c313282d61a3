# Adds to the arguments of bubblewrap a private copy of an outside agent's state, so that nothing which the agent plants
# there can later run outside the sandbox. $1 is the user's file or folder, and $2 is the folder for its copy.
# The script that reads this one has set `sessions`, and calls `print_mounts` for the words to add.
print_mounts() {
  if [ -f "$1" ]; then
    mkdir -p "$2" && cp "$1" "$2/file" && print_words --bind "$2/file" "$(readlink -f "$1")"
    return
  fi
  mkdir -p "$1" "$2" && real=$(readlink -f "$1") && print_words --bind "$2" "$real" || return
  for entry in "$1"/* "$1"/.[!.]*; do
    name=${entry##*/}
    if [ ! -e "$entry" ] || printf '%s\n' "$name" | grep -qE "$sessions"; then continue; fi
    if [ -d "$entry" ]; then print_words --ro-bind "$entry" "$real/$name"; else cp "$entry" "$2/$name"; fi
  done
}

print_words() {
  for each; do printf "'%s' " "$(printf %s "$each" | sed "s/'/'\\\\''/g")"; done
}
