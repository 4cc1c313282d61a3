# Holds the namespaces that one run's shells share. Arguments: the folder of mounts, and the mount program.
# It is a helper, as helper-host.ts describes, and the number that it reports is its process id.
cd "$1" || exit
if [ -d memory ]; then "$2" --no-mtab -t tmpfs none memory && cp -R skeleton/. memory; fi

# An overlay that cannot be mounted does not stop the others. The app checks afterwards which ones were mounted.
if [ -s table ]; then "$2" --no-mtab --all --fstab table; fi

echo "$HELPER_ID ready $$"
read -r _ <&3
