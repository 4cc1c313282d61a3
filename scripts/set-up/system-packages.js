import { capture, demand, hasCommand, IS_ROOT_USER, say, ScriptError } from '../process.js';

const LIBRARY_PACKAGES = ['libgtk-3-0', 'libnss3', 'libasound2', 'libgbm1', 'libxss1', 'libxtst6'];

/** These functions tell whether a package is installed. Any other package is found by a command of the same name. */
const PROBES = {
  bubblewrap: () => hasCommand('bwrap'),
  'exfat-fuse': () => hasCommand('mount.exfat-fuse'),
  'btrfs-progs': () => hasCommand('mkfs.btrfs'),
  exfatprogs: () => hasCommand('mkfs.exfat'),
  'docker.io': () => hasCommand('dockerd'),
  uidmap: () => hasCommand('newuidmap'),
  'gnome-keyring': () => hasCommand('gnome-keyring-daemon'),
  'dbus-daemon': () => hasCommand('dbus-run-session'),
  'dbus-bin': () => hasCommand('dbus-send'),
  'desktop-file-utils': () => hasCommand('desktop-file-validate'),
  'libsecret-1-0': () => hasLibrary('libsecret-1.so'),
  libnotify4: () => hasLibrary('libnotify.so'),
  'xdg-utils': () => hasCommand('xdg-open'),
  iproute2: () => hasCommand('ip'),
  'openssh-client': () => hasCommand('ssh-keygen'),
  passt: () => hasCommand('pasta'),
  xvfb: () => hasCommand('xvfb-run'),
  'golang-go': () => hasCommand('go'),
  maven: () => hasCommand('mvn'),
  'default-jdk-headless': () => hasCommand('javac'),
  'python3-venv': () => capture('python3', ['-c', 'import ensurepip']).ok,
  'libc6-dev': () => capture('cc', ['-E', '-include', 'stdio.h', '-x', 'c', '/dev/null']).ok,
  // The plain busybox package has the same command, but links it against libraries that a container lacks.
  'busybox-static': () => hasCommand('busybox') && !capture('sh', ['-c', 'ldd "$(command -v busybox)"']).ok,
};

function hasLibrary(name) {
  return capture('/sbin/ldconfig', ['-p']).stdout.includes(name);
}

/** Asks ldd about Electron. Before Electron is installed, its two largest libraries are checked in place of all. */
function lacksLibraries(electron) {
  if (electron) return capture('ldd', [electron]).stdout.includes('not found');
  const { ok, stdout } = capture('ldconfig', ['-p']);
  return ok && !(stdout.includes('libgtk-3.so') && stdout.includes('libnss3.so'));
}

/** Returns the missing packages by their Debian names: Electron's libraries, and the `tools` that are not installed. */
export function missingPackages(electron, tools) {
  if (process.platform !== 'linux') return { libraries: [], tools: [] };
  return {
    libraries: lacksLibraries(electron) ? LIBRARY_PACKAGES : [],
    tools: tools.filter((name) => !(PROBES[name]?.() ?? hasCommand(name))),
  };
}

/** Debian 13 and Ubuntu 24.04 added a suffix to the names of many libraries. */
function currentName(name) {
  return name.startsWith('lib') && capture('apt-cache', ['show', `${name}t64`]).ok ? `${name}t64` : name;
}

/** Installs the packages when run as root. For any other user, throws an error that gives the command to run. */
export function installSystemPackages(names, isRoot = IS_ROOT_USER) {
  if (!hasCommand('apt-get')) {
    throw new ScriptError(`Install your system's packages for these, as Debian names them: ${names.join(' ')}`);
  }
  if (!isRoot) {
    const command = `sudo apt-get update && sudo apt-get install -y ${names.map(currentName).join(' ')}`;
    throw new ScriptError(`Some system packages are missing. Install them with:\n\n  ${command}\n`);
  }
  say(`Installing ${names.join(', ')} (apt-get)…`);
  const options = { env: { ...process.env, DEBIAN_FRONTEND: 'noninteractive' } };
  // A failed update is ignored: one unreachable source fails it, though the others may hold all that is needed.
  capture('apt-get', ['update'], options);
  const args = ['-o', 'DPkg::Lock::Timeout=120', 'install', '-y', '--no-install-recommends', ...names.map(currentName)];
  demand('apt-get', args, `apt-get could not install ${names.join(', ')}. Correct the error below.`, options);
}
