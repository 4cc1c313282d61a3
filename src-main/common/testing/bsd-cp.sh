#!/bin/sh
# Stands in for the cp of macOS 15, as cp(1) and its source describe -c: a file is cloned if the disk can do that, is
# silently copied if it cannot, and is refused across volumes.
[ "$1 $2" = '-cRpP --' ] && [ $# = 4 ] || { echo 'usage: cp [-R [-H | -L | -P]] [-cp] source target' >&2; exit 64; }
[ "$(stat -c %d "$3")" = "$(stat -c %d "$(dirname "$4")")" ] ||
  { echo "cp: $4: clonefile failed: Cross-device link" >&2; exit 1; }
exec cp -RP --reflink=auto --preserve=mode,timestamps -- "$3" "$4"
