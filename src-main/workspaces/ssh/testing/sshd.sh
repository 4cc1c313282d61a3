# Process 1 of the namespaces in which a test's sshd runs. When its input ends, so does all that is in them.
# Arguments: the test's folder, the unpacked sshd, the tools (debian or busybox), and whether to keep bubblewrap.
set -e
folder=$1 package=$2 tools=$3 sandbox=$4
PATH=/usr/sbin:/usr/bin:/sbin:/bin
umask 022

show() {
  mkdir -p "$2"
  mount --rbind "$1" "$2"
}

# The server gets a root of its own, so that it sees no more of this machine than what is shown here.
mkdir -p "$folder/root"
mount -t tmpfs -o mode=755 none "$folder/root"
cd "$folder/root"
mkdir -p old proc root run/sshd run/upper run/work usr var/log
mkdir -m 1777 tmp var/tmp
for name in bin sbin lib lib64; do ln -s "usr/$name" "$name"; done
for name in dev etc sys; do show "/$name" "$name"; done
for name in passwd group; do mount --bind "$folder/server/$name" "etc/$name"; done
mount -t proc proc proc
mount -t tmpfs none dev/shm
show "$folder/home" home/worker
show "$folder/server" run/server
show "$package" run/package

if [ "$tools" = busybox ]; then
  mkdir usr/bin
  cp "$(command -v busybox)" usr/bin
  for name in $(busybox --list); do [ "$name" = busybox ] || ln -s busybox "usr/bin/$name"; done
  # sshd itself needs the libraries.
  for dir in /usr/lib64 /usr/lib/*-linux-gnu* /usr/lib/ld-*; do
    if [ -d "$dir" ]; then show "$dir" ".$dir"; elif [ -e "$dir" ]; then cp "$dir" ".$dir"; fi
  done
elif [ "$sandbox" = true ]; then
  show /usr usr
else
  # The program is removed from an overlay, which leaves the machine's own in place.
  mount -t overlay -o lowerdir=/usr,upperdir=run/upper,workdir=run/work overlay usr
  rm -f usr/bin/bwrap usr/local/bin/bwrap
fi

# The kernel gives no user namespace to a process in a chroot, and bubblewrap needs one.
pivot_root . old
cd /
umount -l /old

libraries=$(echo /run/package/usr/lib/*-linux-gnu*)
{
  LD_LIBRARY_PATH=$libraries /run/package/usr/sbin/sshd -D -e -f /run/server/sshd_config </dev/null || true
  echo 'sshd has ended' >&2
} &
cat >/dev/null
