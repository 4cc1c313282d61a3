# Sets the arguments to those of bubblewrap that hide this machine's sockets and credentials. It hides the paths that are
# its arguments, those in `named`, which colons separate, and those in `hidden` and `settings`, which are in the home
# folder. It is read by the script that starts a program, which sets `run` and then adds the run's own mounts.
while [ -n "$named" ]; do
  set -- "$@" "${named%%:*}"
  case $named in *:*) named=${named#*:} ;; *) named= ;; esac
done
# A toolchain's settings stay in sight unless they hold a password.
secret='token|passw|passphrase|secret|_auth|api.?key|extraheader|://[^/ ]*@'
for name in $hidden $(cd && grep -lisE "$secret" $settings); do
  [ ! -e "$HOME/$name" ] || set -- "$@" "$HOME/$name"
done

for path; do
  shift
  # The sandbox has a /dev, a /run and a /tmp of its own.
  case $path in "$HOME"/?*) ;; /dev/* | /run/* | /tmp/* | "$HOME" | [!/]* | '') continue ;; esac
  [ -e "$path" ] && path=$(readlink -f "$path") || continue
  if [ -d "$path" ]; then set -- "$@" --tmpfs "$path"; else set -- "$@" --ro-bind "$session/empty" "$path"; fi
done

for path in "$(readlink -f /etc/resolv.conf)" /run/current-system /run/opengl-driver "$HOME"; do
  case $path in /run/* | /tmp/* | /var/tmp/*) set -- --ro-bind-try "$path" "$path" "$@" ;; esac
done
[ ! -d /var/tmp ] || [ -h /var/tmp ] || set -- --bind "$run/tmp" /var/tmp "$@"
set -- --unshare-pid --unshare-ipc --die-with-parent --new-session --cap-drop ALL \
  --ro-bind / / --dev /dev --proc /proc --tmpfs /run --bind "$run/tmp" /tmp "$@"
