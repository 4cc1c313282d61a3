import type { Machine } from './machine.ts';

export const DEBIAN_KEYS = '/usr/share/keyrings/debian-archive-keyring.gpg';

/** Downloads from the machine's own mirror, with separate package lists. AppArmor 4 needs Debian 13's C library. */
const DOWNLOAD = `mkdir -p /opt/apparmor/lists/partial && cd /opt/apparmor && : >status
mirror=$(. /etc/os-release; apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $VERSION_CODENAME" | head -n 1)
for suite in bookworm trixie; do
  echo "deb [signed-by=${DEBIAN_KEYS} target=Packages] $mirror $suite main"
done >sources.list
apt() {
  apt-get -qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=/dev/null -o Dir::State="$PWD" \\
    -o Dir::State::status="$PWD/status" -o Dir::Cache="$PWD" -o APT::Sandbox::User=root "$@"
}
apt update
apt download apparmor/bookworm apparmor/trixie libc6/trixie
dpkg-deb --extract libc6_*.deb libc`;

/** Repacks the parser and its policy files without the package's scripts, which would act on the real system. */
const INSTALL = `cd /opt/apparmor
dpkg-deb --extract apparmor_"$1".*.deb "real$1"
mkdir -p "$1/DEBIAN" "$1/usr/sbin" "$1/usr/share" "$1/etc"
cp -R "real$1/etc/apparmor.d" "$1/etc" && cp -R "real$1/usr/share/apparmor-features" "$1/usr/share"
loader=$(find "$PWD/libc" -type f -name 'ld-linux*')
printf '#!/bin/sh\\nexec %s --library-path %s %s "$@"\\n' "$loader" "\${loader%/*}" \\
  "$(find "$PWD/real$1" -name apparmor_parser -type f)" >"$1/usr/sbin/apparmor_parser"
chmod +x "$1/usr/sbin/apparmor_parser"
printf 'Package: test-apparmor\\nVersion: %s\\nArchitecture: all\\nMaintainer: Test\\nDescription: test\\n' "$1" >"$1/DEBIAN/control"
dpkg-deb -Znone --build "$1" "$1.deb" && dpkg --force-overwrite --install "$1.deb"`;

/** Fetches AppArmor 3 and 4 from Debian's archive, and returns a function that installs either one on the machine. */
export function fetchAppArmor({ asRoot }: Machine): (version: 3 | 4) => void {
  asRoot(DOWNLOAD);
  return (version) => void asRoot(INSTALL, String(version));
}
