# Ends every process of the session whose folder is $1, and removes that folder. $2 is the text of sweep.sh.
# With a link's nonce as $3, it then says so on that link.
sh -c "$2" sweep "${1##*/}[0-9]{7}"
rm -rf "$1" 2>/dev/null || { chmod -R u+rwx "$1"; rm -rf "$1"; } || exit
[ -z "$3" ] || printf '\n%s closed\n' "$3"
