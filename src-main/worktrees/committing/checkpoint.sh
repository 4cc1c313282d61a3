# Git runs this as the commit's editor: after the pre-commit hook, and before it writes the commit. That is the only
# moment at which what a hook has staged can be seen and still be refused. The message is left as it is.
here=$(dirname "$0")
export LC_ALL=C
[ "$(git rev-parse --quiet --verify HEAD)" = "$(cat "$here/parent")" ] || exit 1
tree=$(git write-tree) || exit 1
if git diff-tree -r -z --name-only "$(cat "$here/planned")" "$tree" | tr '\0' '\n' | grep -aFxq -f "$here/unstaged"; then
  echo "$tree" >"$here/held"
  exit 1
fi
echo "$tree" >"$here/passed"
