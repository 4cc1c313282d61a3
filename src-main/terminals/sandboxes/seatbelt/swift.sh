#!/bin/sh
# SwiftPM sandboxes its manifests and plugins, which macOS refuses to a process that is in a sandbox already.
case $1 in
  build | test | run | package)
    verb=$1
    shift
    set -- "$verb" --disable-sandbox "$@"
    ;;
esac
exec "$(readlink "${0%/*}/real-swift")" "$@"
