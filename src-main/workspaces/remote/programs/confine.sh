# Sets the arguments to those of bubblewrap that hide this machine's sockets and credentials. `hidden` and `settings`
# list paths in the home folder. It is read by the script that starts a program, which sets `run` and adds its mounts.
set -- --unshare-pid --unshare-ipc --die-with-parent --new-session --cap-drop ALL \
  --ro-bind / / --dev /dev --proc /proc --tmpfs /run --bind "$run/tmp" /tmp
[ ! -d /var/tmp ] || [ -h /var/tmp ] || set -- "$@" --bind "$run/tmp" /var/tmp
for path in "$(readlink -f /etc/resolv.conf)" /run/current-system /run/opengl-driver "$HOME"; do
  case $path in /run/* | /tmp/* | /var/tmp/*) set -- "$@" --ro-bind-try "$path" "$path" ;; esac
done

# A toolchain's settings stay in sight unless they hold a password.
secret='token|passw|passphrase|secret|_auth|api.?key|extraheader|://[^/ ]*@'
for name in $hidden $(cd && grep -lisE "$secret" $settings); do
  path=$HOME/$name
  [ -e "$path" ] || continue
  path=$(readlink -f "$path")
  if [ -d "$path" ]; then set -- "$@" --tmpfs "$path"; else set -- "$@" --ro-bind "$session/empty" "$path"; fi
done
