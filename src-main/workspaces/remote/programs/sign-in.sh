# Keeps an agent's copy of a sign-in in step with the user's file, because tokens rotate. $1 is the folder of the copy and
# $2 is the file's name. Beside that folder, out of the agent's reach, are a link to the user's folder and the last content.
share_sign_in() (
  umask 077
  users=$1.users/$2 ours=$1/$2 last=$1.last/$2 drafts=$1.drafts-$$
  if [ ! -f "$users" ]; then
    [ ! -f "$last" ] || rm -f "$ours" "$last"
  elif ! cmp -s "$users" "$last"; then
    # The user's file wins, so that a new account, or another run's renewal, is never undone. A move follows no link.
    mkdir -p "$drafts" && cp "$users" "$last" && rm -f "$drafts/$2" && cp "$last" "$drafts/$2" && mv -f "$drafts/$2" "$1/"
  elif [ -f "$ours" ] && ! cmp -s "$ours" "$last"; then
    # The hard link holds on to what is checked, which the agent could otherwise swap for a link to a hidden file.
    held=$drafts/held real=$(readlink -f "$users")
    mkdir -p "$drafts" && rm -f "$held" && ln "$ours" "$held" && [ ! -h "$held" ] && [ -f "$held" ] &&
      cat "$held" >"$real.$$.tmp" && [ -s "$real.$$.tmp" ] && cp "$real.$$.tmp" "$drafts/saved" &&
      mv -f "$real.$$.tmp" "$real" && mv -f "$drafts/saved" "$last"
    rm -f "$held" "$real.$$.tmp"
  fi
)
