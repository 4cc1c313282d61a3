// electron-builder would download fpm and 7-Zip to make these two packages. The system's own tools need no download.
import { chmodSync, cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { demand, hasCommand, readJson, ROOT, ScriptError } from '../process.js';
import { appArmorProfile } from '../set-up/apparmor.js';

const INSTALLED = '/opt/Muster';
const DEBIAN_ARCHITECTURES = { x64: 'amd64', arm64: 'arm64' };
/** Whatever the builder's umask was, everyone may read the files and only their owner may write them. */
const MODES = 'u=rwX,go=rX';

/** Debian 13 and Ubuntu 24.04 added a suffix to some names. The new name goes first, since others provide the old. */
const DEPENDS = [
  'git',
  'libasound2t64 | libasound2',
  'libc6 (>= 2.34)',
  'libgbm1',
  'libgtk-3-0t64 | libgtk-3-0',
  'libnotify4',
  'libnss3',
  'libsecret-1-0',
  'libstdc++6 (>= 12)',
  'libudev1',
  'xdg-utils',
];

/** Packs the unpacked app in `folder` as a .tar.gz in `output`, and returns that file's path. */
export function makeTarball(folder, output, { quick }) {
  const { name, version } = readJson(join(ROOT, 'package.json'));
  const file = join(output, `${name}-${version}-linux-${process.arch}.tar.gz`);
  const args = [
    ['--create', '--file', file, `--use-compress-program=gzip ${quick ? '-1' : '-9'}`],
    ['--owner=0', '--group=0', '--numeric-owner', `--mode=${MODES}`, '--sort=name'],
    // The top folder's name has no version, so that a link and an AppArmor profile outlast an upgrade.
    ['--transform=s,^\\.,Muster,S', '--directory', folder, '.'],
  ];
  demand('tar', args.flat(), 'tar could not make the .tar.gz. Correct the error below.');
  return file;
}

/** Packs the unpacked app in `folder` as a .deb in `output`, and returns that file's path. */
export function makeDeb(folder, output, { quick }) {
  if (!hasCommand('dpkg-deb')) throw new ScriptError("The .deb needs dpkg-deb. Install your system's dpkg package.");
  const manifest = readJson(join(ROOT, 'package.json'));
  const file = join(output, `${manifest.name}-${manifest.version}-linux-${DEBIAN_ARCHITECTURES[process.arch]}.deb`);
  const root = mkdtempSync(join(tmpdir(), 'muster-deb-'));
  const run = (command, ...args) => demand(command, args, 'The .deb could not be made. Correct the error below.');
  try {
    layOut(folder, root);
    const size = Number.parseInt(run('du', '-sk', '--apparent-size', root), 10);
    writeFileSync(join(root, 'DEBIAN/control'), control(manifest, size));
    run('chmod', '-R', MODES, root);
    // Chromium uses this helper only where it may not make user namespaces.
    chmodSync(join(root, INSTALLED, 'chrome-sandbox'), 0o4755);
    run('dpkg-deb', '--root-owner-group', ...(quick ? ['-Zzstd', '-z1'] : ['-Zxz']), '--build', root, file);
    return file;
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

/** Puts each file of the .deb at its place under `root`. */
function layOut(folder, root) {
  const place = (path) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    return join(root, path);
  };
  const copy = (from, to) => cpSync(join(ROOT, 'build', from), place(to));

  cpSync(folder, place(INSTALLED), { recursive: true, verbatimSymlinks: true });
  symlinkSync(`${INSTALLED}/resources/bin/muster`, place('usr/bin/muster'));
  writeFileSync(place('usr/share/muster/apparmor-profile'), appArmorProfile('muster', `${INSTALLED}/muster-app`));
  copy('linux/muster-app.desktop', 'usr/share/applications/muster-app.desktop');
  for (const icon of readdirSync(join(ROOT, 'build/icons'))) {
    copy(`icons/${icon}`, `usr/share/icons/hicolor/${icon.replace('.png', '')}/apps/muster-app.png`);
  }
  for (const name of ['postinst', 'postrm', 'triggers']) copy(`linux/${name}`, `DEBIAN/${name}`);
}

function control({ name, version, description }, size) {
  // Only after a tilde does dpkg sort a prerelease before its release.
  return `Package: ${name}
Version: ${version.replace('-', '~')}
Architecture: ${DEBIAN_ARCHITECTURES[process.arch]}
Maintainer: Muster
Installed-Size: ${size}
Depends: ${DEPENDS.join(', ')}
Recommends: bubblewrap, passt
Section: devel
Priority: optional
Description: desktop chat that splits a job among subagents
${description.replaceAll(/(.{1,78})(?: |$)/g, ' $1\n')}`;
}
