# Makes a change in the current folder. $1.old lists the files to remove, $1.folders the folders that this may leave
# empty, and $1.tgz holds the files to write. A file is removed before it is written, since it may be a hard link.
patch() {
  [ ! -s "$1.old" ] || xargs -0 rm -rf <"$1.old" || return
  [ ! -s "$1.folders" ] || xargs -0 rmdir <"$1.folders" 2>/dev/null
  [ ! -s "$1.tgz" ] || gzip -dc <"$1.tgz" | tar -xmof -
}

# With this, GNU tar takes a backslash in a name as it is. It also replaces any options of the user's.
export TAR_OPTIONS=--no-unquote COPYFILE_DISABLE=1 LC_ALL=C
