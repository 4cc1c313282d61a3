# Process 1 of the namespaces in which a test's container engine runs. When its input ends, so does all that is in them.
# Arguments: the test's folder, the engine, the ordinary user's id, and pairs of a folder and where to show it too.
set -e
folder=$1 engine=$2 user=$3
shift 3

# No socket or state of the machine's own engines can be reached from here.
mount -t tmpfs -o mode=755 none /run
mount -t tmpfs none /dev/shm
while [ $# -gt 0 ]; do
  mkdir "$2"
  mount --bind "$1" "$2"
  shift 2
done

if [ "$engine" = podman ]; then
  echo "$(id -nu "$user"):200000:65536" >"$folder/subids"
  mount --bind "$folder/subids" /etc/subuid
  mount --bind "$folder/subids" /etc/subgid
else
  # The daemon writes a key to /etc/docker, and containerd makes a folder in /opt.
  PATH=$PATH:/usr/sbin unshare --net --mount sh -ec 'mount -t tmpfs none /etc/docker; mount -t tmpfs none /opt; exec "$@"' sh \
    dockerd --host "unix://$folder/docker.sock" --group "$user" --data-root "$folder/data" \
    --cgroup-parent "/${folder##*/}" --exec-opt native.cgroupdriver=cgroupfs \
    --iptables=false --ip6tables=false --ip-forward=false --ip-masq=false --bridge=none >"$folder/log" 2>&1 &
  until grep -qs 'API listen on' "$folder/log"; do
    kill -0 $! || { cat "$folder/log" >&2; exit 1; }
    sleep 0.05
  done
fi
echo ready
cat >/dev/null
