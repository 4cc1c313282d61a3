# Mounts a run's overlays. Arguments: the folder of mounts, and the mount program.
cd "$1" || exit
if [ -d memory ]; then "$2" --no-mtab -t tmpfs none memory && cp -R skeleton/. memory; fi

# An overlay that cannot be mounted does not stop the others. The app checks afterwards which ones were mounted.
if [ -s table ]; then "$2" --no-mtab --all --fstab table; fi
