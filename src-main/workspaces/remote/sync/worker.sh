# Does all of Muster's work on one run's files, in order, and confined like the run's commands. It starts at the top of
# the files. Its arguments are the run's control folder, its state folder and a nonce.
# A line `request-N` asks it to run that file. Any other line is the token of a command that has ended, for which it
# sends what has changed. Its answers are frames: their bytes, and then a line with the nonce and a label.
control=$1 state=$2 nonce=$3
. "$control/patch.sh"
manifest=$state/manifest
top=$PWD
# This is an expression of find that matches the ignored folders which are too large to look through.
pruned='-name .git'

frame() {
  printf '\n%s %s\n' "$nonce" "$*"
}

# Prints a line for each file and folder that find is given: its mode, its size, what tells its version, and its path.
# No path holds two slashes in a row, so those end a line whose path may hold line ends.
if find . -prune -printf '' 2>/dev/null; then
  describe() { find "$@" -printf '%M %s %i %C@ %p//\n'; }
elif stat -c %z . >/dev/null 2>&1; then
  describe() { TZ=UTC0 find "$@" -exec stat -c '%A %s %i %z %n//' {} +; }
else
  describe() { find "$@" -exec stat -f '%Sp %z %i %Fc %N//' {} +; }
fi

# This starts each awk program. It joins the lines of one entry with the character 1, and finds the entry's path.
entry='{ line = open $0; open = line "\001"; if (line !~ /\/\/$/) next; open = ""
  path = substr(line, index(line, " ./") + 1); path = substr(path, 1, length(path) - 2) }'

look() {
  eval "describe . ! -name . \\( \\( $pruned \\) -prune -o -name '*' \\) ! -name .git" >"$manifest.new" 2>/dev/null
}

# Writes the list of all files to $manifest.new. What cannot be read would seem deleted, so it is made readable first.
survey() {
  cd "$top" 2>/dev/null || { echo 'Its folder there was deleted.' >&2; return 1; }
  look && return
  eval "find . \\( $pruned \\) -prune -o \\( -type d ! -perm -500 -o -type f ! -perm -400 \\) -exec chmod u+rX {} \\;" 2>/dev/null
  # A build that deletes its own files makes find fail too, which does no harm. A full disk does.
  look || { [ "$?" -lt 126 ] && echo room >"$state/room" && rm "$state/room"; }
}

baseline() {
  first_commit=$(git rev-parse --verify --quiet HEAD 2>/dev/null)
  survey && cp "$manifest.new" "$manifest.first" && mv -f "$manifest.new" "$manifest"
}

# Prints the entries in the file $1, and also the files themselves unless there are more than $2, or more than $3 bytes.
list_and_pack() {
  awk -v files="$2" -v bytes="$3" -v names="$state/names" "$entry"'
    { print line; if (line ~ /^[-l]/) { print path >names; files--; bytes -= $2 } }
    END { exit files < 0 || bytes < 0 }' "$1"
  fits=$?
  frame listed
  [ "$fits" != 0 ] || [ ! -s "$state/names" ] || { tr '\n\001' '\000\n' <"$state/names" >"$state/packed" && pack "$state/packed"; }
  true >"$state/names"
}

# Sends the files that $1 lists. Muster notices any that is missing.
pack() {
  xargs -0 tar -cf - <"$1" 2>/dev/null
  frame files
}

scan() {
  survey || return
  cmp -s "$manifest" "$manifest.new" && return
  true >"$state/gone" && awk -v old="$manifest" -v gone="$state/gone" "$entry"'
    FILENAME == old { was[path] = line; next }
    { if (was[path] != line) print line; delete was[path] }
    END { for (path in was) print path >gone }' "$manifest" "$manifest.new" >"$state/changed" || return
  # A listing may have been cut short, so a file counts as deleted only if it really is not there.
  while IFS= read -r path; do
    [ -e "$path" ] || [ -h "$path" ] || { printf '%s\n' "$path"; has_deleted=yes; }
  done <"$state/gone"
  frame gone
  list_and_pack "$state/changed" 200 1048576
  mv -f "$manifest.new" "$manifest"
}

# Lists the files that are part of the work even where a rule ignores them: those that the run has moved, which keep
# their inode, size and time, and those that it has added with `git add -f`.
list_kept() {
  [ -z "$has_deleted" ] || describe . -name .git -prune -o -type f ! -newer "$manifest.first" 2>/dev/null |
    awk -v first="$manifest.first" "$entry"'
      { split(line, field, " "); file = field[2] " " field[3] }
      FILENAME == first { was[file] = path; next }
      file in was && was[file] != path { print line }' "$manifest.first" -
  [ -z "$first_commit" ] || git -c core.fsmonitor=false diff-index --cached -z --name-only --diff-filter=A "$first_commit" |
    git -c core.fsmonitor=false check-ignore --no-index -z --stdin | tr '\000' '\n' |
    while IFS= read -r path; do describe "./$path" -prune; done | awk "$entry"' { print line }'
  frame listed
}

# Takes the paths in the file $1, and all that is below them, out of the list of known files.
forget() {
  awk -v tops="$1" 'FILENAME == tops { is_top[$0] = 1; next }'"$entry"'
    { for (above = path; above ~ /\//; sub(/\/[^\/]*$/, "", above)) if (above in is_top) next; print line }' \
    "$1" "$manifest" >"$manifest.new" && mv -f "$manifest.new" "$manifest"
}

# Sends what is at the last path, and with `deep` set, all that is below it. It says what each folder above the path is,
# and stops at a link, which Muster follows itself.
show() {
  for path; do
    if [ "$#" = 1 ] && [ -n "$deep" ]; then describe "$path" -name .git -prune -o; else describe "$path" -prune; fi
    [ -d "$path" ] && [ ! -h "$path" ] || break
    shift
  done >"$state/shown" 2>/dev/null
  list_and_pack "$state/shown" 20000 67108864
}

# Replaces the file $1 with $2 in one step. It gives it the mode $3, or else keeps its mode.
write() {
  draft=${1%/*}/.muster-000000000000.tmp
  # The mirror has no empty folders and no folders' modes, so it has not refused the write for those.
  [ ! -d "$1" ] || find "$1" -depth -exec rmdir {} + || return
  above=$1
  until [ -d "$above" ]; do above=${above%/*}; done
  [ -w "$above" ] || chmod u+w "$above"
  mkdir -p "${1%/*}" && if [ -r "$1" ]; then cp -p "$1" "$draft" && chmod u+w "$draft"; fi &&
    cat "$2" >"$draft" && if [ -n "$3" ]; then chmod "$3" "$draft"; fi && mv -f "$draft" "$1" || { rm -f "$draft"; return 1; }
}

while read -r request; do
  case $request in
    '' | *[!0-9a-z-]*) continue ;;
    quit) exit ;;
    request-*) . "$control/$request" ;;
    *) scan ;;
  esac </dev/null 2>"$state/complaint"
  code=$?
  [ "$code" = 0 ] || cat "$state/complaint"
  frame done "$request" "$code"
done
