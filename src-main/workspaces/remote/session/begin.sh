# Checks that this machine has what Muster needs, and makes the session's folder. It is the first thing that a link runs.
# The lines before it set `nonce`, `id` and `root`, which is empty where the user's own cache folder is meant.

refuse() {
  printf '\n%s begin\n%s\n%s refused\n' "$nonce" "$1" "$nonce"
  exit
}

lacks=
for tool in awk cat chmod cmp cp dd find grep gzip ls mkdir mkfifo mv rm rmdir sleep stat tail tar tr uname xargs; do
  command -v "$tool" >/dev/null || lacks="${lacks:+$lacks, }$tool"
done
[ -z "$lacks" ] || refuse "It lacks $lacks. Install that there."
dd iflag=fullblock count=0 </dev/null 2>/dev/null || refuse 'Its dd lacks iflag=fullblock. Install GNU coreutils there.'
sleep 0.001 2>/dev/null || refuse 'Its sleep takes only whole seconds. Install GNU coreutils there.'
[ -r /proc/self/environ ] || [ "$(uname)" = Darwin ] || refuse 'It has no /proc, without which Stop could not find all processes.'

is_login=
[ -n "$root" ] || root=${XDG_CACHE_HOME:-$HOME/.cache}/muster is_login=yes
session=$root/sessions/$id
why=$({ umask 077 && mkdir -p "$session/out" "$session/data" "$session/programs" && echo 0 >"$session/last"; } 2>&1) ||
  refuse "Muster cannot write to $root there: $why"

# A command over SSH lacks what the user's profile adds, which is often the PATH of their toolchains. Some, such as nvm,
# are set up only for an interactive shell, and some profiles turn such a shell into another program.
save_login() {
  AGENT_ENVIRONMENT=$session/environment \
    "${SHELL:-sh}" "$@" -c 'exec sh -c '\''export -p >"$AGENT_ENVIRONMENT"'\' </dev/null >/dev/null 2>&1
  [ -s "$session/environment" ]
}
[ -n "$is_login" ] && { save_login -l -i || save_login -l; } || export -p >"$session/environment"
