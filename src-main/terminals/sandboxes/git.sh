#!/bin/sh
# Stands in for git where the worktree is an overlay, in which a folder of a lower layer cannot be renamed. Before
# `git mv`, it lifts the folders into the upper layer. The real git is behind a link beside this file.
git=${0%/*}/real/git
case " $* " in *' mv '*) ;; *) exec "$git" "$@" ;; esac

# Where a rename fails, mv copies and deletes, which leaves the folder wholly in the upper layer.
lift() {
  [ -d "$1" ] && [ ! -L "$1" ] || return 0
  case ${1##*/} in . | ..) return 0 ;; esac
  mv -T -- "$1" "$1.lifted-$$" && mv -T -- "$1.lifted-$$" "$1"
}

# Whether a mount's path is the folder's followed by the second argument: a space for itself, a slash for one inside.
has_mount() {
  [ -d "$1" ] && [ ! -L "$1" ] &&
    grep -qF -- " $(realpath -- "$1" | sed 's/\\/\\134/g; s/ /\\040/g; s/\t/\\011/g')$2" /proc/self/mountinfo
}

# Moves a folder's contents one by one, since a borrowed folder in it is a mount, which cannot move.
move_around_mounts() {
  if has_mount "$1" ' '; then
    echo "$1 stays where it is, because it is mounted from the user's folder." >&2
  elif has_mount "$1" /; then
    mkdir -- "$2" || exit
    for child in "$1"/* "$1"/.[!.]* "$1"/..?*; do
      if [ -e "$child" ] || [ -L "$child" ]; then move_around_mounts "$child" "$2/${child##*/}"; fi
    done
  else
    # Git passes over what it does not track.
    lift "$1" && "$git" mv -k -- "$1" "$2" || exit
    if [ -e "$1" ] || [ -L "$1" ]; then mv -T -- "$1" "$2" || exit; fi
  fi
}

# Takes git's arguments, and exits with 100 if git is still to be run on them.
prepare() {
  while [ $# -gt 0 ] && [ "$1" != mv ]; do
    case $1 in
      -C) cd -- "${2:-.}" 2>/dev/null && shift || exit 100 ;;
      -c) shift ;;
      -*) ;;
      *) exit 100 ;;
    esac
    [ $# -gt 0 ] && shift
  done
  [ $# -gt 2 ] && shift && "$git" mv --dry-run "$@" >/dev/null 2>&1 || exit 100
  options=yes around=
  for word; do
    shift
    case $options:$word in
      yes:--) options=no ;;
      yes:-n | yes:--dry-run) exit 100 ;;
      yes:-?*) ;;
      *) set -- "$@" "${word%/}" && target=$word ;;
    esac
  done
  left=$#
  for source; do
    [ $((left -= 1)) -gt 0 ] || break
    if has_mount "$source" /; then around=yes; elif ! has_mount "$source" ' '; then lift "$source" || exit; fi
  done
  [ -n "$around" ] || exit 100
  while [ $# -gt 1 ]; do
    if [ -d "$target" ]; then move_around_mounts "$1" "$target/${1##*/}"; else move_around_mounts "$1" "${target%/}"; fi
    shift
  done
}

(prepare "$@")
code=$?
[ "$code" = 100 ] && exec "$git" "$@"
exit "$code"
