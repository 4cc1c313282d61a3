#!/bin/sh
# Stands in for git and mv where the worktree is an overlay, in which only a folder that is wholly in the upper layer
# can be renamed. It lifts the folders that are to be moved into that layer, and then runs the real program.
real=${0%/*}/real

# Whether a mount's path is the folder's followed by the second argument: a space for itself, a slash for one inside.
has_mount() {
  [ -d "$1" ] && [ ! -L "$1" ] &&
    grep -qF -- " $(realpath -- "$1" | sed 's/\\/\\134/g; s/ /\\040/g; s/\t/\\011/g')$2" /proc/self/mountinfo
}

# Runs a command in a namespace without the project's mounts. Only there can a mount point be renamed.
without_mounts() {
  for dir in /usr /bin /lib /lib64 /nix /proc; do set -- --ro-bind-try "$dir" "$dir" "$@"; done
  "$real/bwrap" --unshare-user "$@"
}

# Where a rename fails, mv copies and deletes. It would copy a borrowed folder too, so that moves with its mount.
lift() (
  [ -d "$1" ] && [ ! -L "$1" ] && ! has_mount "$1" ' ' || exit 0
  case ${1##*/} in '' | . | ..) exit 0 ;; esac
  aside=$1.lifted-$$
  if has_mount "$1" /; then
    without_mounts true && mkdir -- "$aside" && chmod --reference="$1" -- "$aside" || exit
    for child in "$1"/* "$1"/.[!.]* "$1"/..?*; do
      if has_mount "$child" ' '; then
        without_mounts mv "/proc/self/fd/3/${child##*/}" /proc/self/fd/4/ 3<"$1" 4<"$aside" || exit
      elif [ -e "$child" ] || [ -L "$child" ]; then
        if has_mount "$child" /; then lift "$child" || exit; fi
        "$real/mv" -- "$child" "$aside/" || exit
      fi
    done
    rmdir -- "$1" || exit
  else
    "$real/mv" -T -- "$1" "$aside" || exit
  fi
  "$real/mv" -T -- "$aside" "$1"
)

# Calls the first argument on each of a move's sources. The other arguments are those of the move.
for_sources() {
  action=$1 options=yes source= target=last
  shift
  for word; do
    case $options:$word in
      yes:--) options=no ;;
      yes:-t | yes:--target-directory) options=next target=named ;;
      yes:-t* | yes:--target-directory=*) target=named ;;
      next:*) options=yes ;;
      yes:-?*) ;;
      *) if [ -n "$source" ]; then "$action" "${source%/}" || exit; fi; source=$word ;;
    esac
  done
  if [ $target = named ]; then "$action" "${source%/}" || exit; fi
}

lift_if_mounted_in() {
  if has_mount "$1" /; then lift "$1"; fi
}

before_git() {
  while [ $# -gt 1 ] && [ "$1" != mv ]; do
    case $1 in
      -C) cd -- "${2:-.}" 2>/dev/null && shift || return 0 ;;
      -c) shift ;;
      -*) ;;
      *) return ;;
    esac
    shift
  done
  if [ "$1" = mv ] && shift && "$real/git" mv --dry-run "$@" >/dev/null 2>&1; then for_sources lift "$@"; fi
}

case "${0##*/} $* " in
  'mv '*) for_sources lift_if_mounted_in "$@" ;;
  'git'*' mv '*) (before_git "$@") || exit ;;
  *) exec "$real/git" "$@" ;;
esac
if [ ! . -ef "$PWD" ] && cd -- "$PWD" 2>/dev/null; then
  echo 'The folder that your shell is in moves. Change to it again, by its whole path.' >&2
fi
if [ "${0##*/}" = git ]; then exec "$real/git" "$@"; fi
# Started by its bare name, mv puts no path before its messages.
PATH=$real exec mv "$@"
