# Holds the namespaces that one run's shells share. Arguments: the folder of mounts, and the mount program.
# It answers as driver.sh does. Its first answer is its process id, and each line that it reads asks for a refresh.
cd "$1" || exit
if [ -d memory ]; then "$2" --no-mtab -t tmpfs none memory && cp -R skeleton/. memory; fi

# An overlay that cannot be mounted does not stop the others. The app checks afterwards which ones were mounted.
if [ -s table ]; then "$2" --no-mtab --all --fstab table; fi

printf '<shell:ready:%s>' "$$"
while read -r token; do
  printf '<%s:start:0>' "$token"
  # A remount makes the kernel forget the names that it has looked up, so the user's later changes show.
  for dir in *[0-9]; do "$2" --no-mtab --options-mode ignore -o remount "$dir"; done
  printf '<%s:end:0>' "$token"
done
