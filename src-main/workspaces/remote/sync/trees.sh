# Keeps a project's recent trees on this machine, each whole in $project/trees/TREE/files. Trees share their unchanged
# files by hard links. A tree is made in a draft and then renamed, so that any tree which is there is whole.
# The latest may also have a `spare`, which is a copy that waits for the next run.
# The script that reads this one has set `session`, `project` and `tree`.
. "$session/patch.sh"
trees=$project/trees
draft=$project/drafts/${0##*/}

make_folders() {
  mkdir -p "$trees" "$project/caches" "$project/objects" "$1/control" "$1/state" "$1/tmp" && true >"$project/used" &&
    cp "$session/driver.sh" "$session/worker.sh" "$session/patch.sh" "$1/control/"
}

# Gives a run a copy of the tree in $1/files, and prints `ready`. If the tree is not here, it lists those that are.
# $2 is the number of its files.
check_out() {
  make_folders "$1" || return
  # An old tree may be removed in the middle of the copy.
  if [ -d "$trees/$tree" ] && why=$({ mv "$trees/$tree/spare" "$1/files" 2>/dev/null || cp -RPp "$trees/$tree/files" "$1/files"; } 2>&1) &&
    true >"$trees/$tree/used" && rm -f "$trees/$tree/used"; then
    [ "$(cd "$1/files" && find . -name .git -prune -o ! -type d -print | grep -c '^[.]/')" != "$2" ] || { echo ready; return; }
    # A cleaner of caches has deleted files, perhaps from the other trees too, so all are sent again.
    mv "$trees" "$1/damaged" && rm -rf "$1/damaged" "$1/files"
  elif [ -d "$trees/$tree" ] && [ -n "$why" ]; then
    echo "$why" >&2
    return 1
  else
    rm -rf "$1/files"
    ls -t "$trees"
  fi
}

# Copying 10,000 files is most of what a run would cost here, so it is done ahead, while nothing waits for it.
make_spare() {
  making=$session/making
  [ ! -d "$trees/$tree/spare" ] && mkdir "$making" 2>/dev/null || return 0
  for old in "$trees"/*/spare; do mv "$old" "$making/old" && rm -rf "$making/old"; done 2>/dev/null
  cp -RPp "$trees/$tree/files" "$making/spare" && mv "$making/spare" "$trees/$tree/"
  rm -rf "$making"
}

# Makes the tree in $1 from the patch $2. Many tools expect a repository, so it gets one with a single commit.
fill() (
  mkdir -p "$1" && cd "$1" && patch "$2" || exit
  command . "$session/environment" 2>/dev/null
  ! command -v git >/dev/null || commit >/dev/null 2>&1 || rm -rf .git
)

commit() (
  export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1 GIT_DIR=.git GIT_WORK_TREE=.
  if [ ! -d .git ]; then
    mkdir -p .git/objects/info .git/refs && echo 'ref: refs/heads/main' >.git/HEAD &&
      echo "$project/objects" >.git/objects/info/alternates || exit
    # A copy has other inodes and times of change, and git would read every file again for that.
    printf '%s\n' '[core]' checkStat=minimal trustctime=false '[user]' name=Muster email=muster@localhost >.git/config
  fi
  export GIT_OBJECT_DIRECTORY=$project/objects
  git -c core.compression=1 add -Af . &&
    git -c core.logAllRefUpdates=false update-ref HEAD "$(git commit-tree -m 'The files as this run got them' "$(git write-tree)")"
)

# Stores the tree, from the patch $1 and the tree $2 if there is one. It does nothing if that tree has gone meanwhile.
store() {
  mkdir -p "$draft/$tree" || return
  if [ -n "$2" ]; then
    base=$trees/$2/files
    cp -al "$base" "$draft/$tree/files" 2>/dev/null || { rm -rf "$draft/$tree/files"; cp -RPp "$base" "$draft/$tree/files"; }
    copied=$?
    [ -d "$base" ] || { rm -rf "$draft"; return; }
    [ "$copied" = 0 ] || { rm -rf "$draft"; return 1; }
  fi
  fill "$draft/$tree/files" "$1" || { rm -rf "$draft"; return 1; }
  if [ -n "$2" ] && mv "$trees/$2/spare" "$draft/$tree/" 2>/dev/null; then
    (cd "$draft/$tree/spare" && patch "$1" && rm -rf .git && { [ ! -d ../files/.git ] || cp -RPp ../files/.git .; }) ||
      rm -rf "$draft/$tree/spare"
  fi
  # The rename fails if another process has stored the same tree.
  mv "$draft/$tree" "$trees/" 2>/dev/null
  for old in $(ls -t "$trees" | tail -n +9); do mv "$trees/$old" "$draft/" 2>/dev/null; done
  rm -rf "$draft"
  find "$project/drafts" -mindepth 1 -maxdepth 1 -mtime +1 -exec rm -rf {} + 2>/dev/null
  return 0
}
