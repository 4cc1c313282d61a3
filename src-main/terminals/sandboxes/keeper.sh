# Holds the namespaces that one run's shells share. It runs after mount-overlays.sh, in the same shell.
# It is a helper, as helper-host.ts describes, and the number that it reports is its process id.
echo "$HELPER_ID ready $$"
read -r _ <&3
