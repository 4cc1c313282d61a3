import type { CheckKind } from '../../../src-shared/doctor';
import type { Platform } from '../../common/platform';
import type { Backend } from '../../terminals/terminal';

type BySystem = Record<'linux' | 'darwin' | 'win32', string>;

const REPORT = 'If that does not help, use Copy report in Settings → Doctor, and send it with a bug report.';

const INSTALL_GIT: BySystem = {
  linux:
    "Install or update your distribution's git package, as with `sudo apt install git`. Ubuntu 22.04's is too old, so there run `sudo add-apt-repository ppa:git-core/ppa` first. Then restart Muster.",
  darwin: 'Run `xcode-select --install`, or `brew install git` for a newer one. Then restart Muster.',
  win32: 'Run `winget install --id Git.Git --exact`. Then restart Muster.',
};

const DISK: BySystem = {
  linux: "See that Muster's home is yours, and is on a local disk with free space. `MUSTER_HOME` moves it.",
  darwin: "See that Muster's home is on a local disk with free space, outside iCloud Drive. `MUSTER_HOME` moves it.",
  win32:
    "See that Muster's home is on a local disk with free space, outside OneDrive, and that your virus scanner does not block it. `MUSTER_HOME` moves it.",
};

const SHELL: BySystem = {
  linux: 'See that `bash` starts, and that `BASH_ENV` names no script that fails or waits.',
  darwin: 'See that `/bin/bash` starts, and that `BASH_ENV` names no script that fails or waits.',
  win32:
    'Install Git for Windows, whose bash Muster prefers, or choose another shell in Settings → Project. A policy that restricts scripts keeps PowerShell from working.',
};

const TEMPORARY: BySystem = {
  linux:
    'See that `mktemp` works in your own terminal, that `TMPDIR` names a folder of yours, and that its disk has room.',
  darwin: 'See that `mktemp` works in your own terminal, and that the disk has room.',
  win32: 'See that `TEMP` and `TMP` name a folder that you can write to, and that its disk has room.',
};

const LEFTOVERS: BySystem = {
  linux: 'After a Stop, look for leftover processes with `ps x`. A sandbox ends them all, so get one if you have none.',
  darwin: 'After a Stop, look for leftover processes in Activity Monitor, or choose a container in Settings → Project.',
  win32: 'After a Stop, look for leftover processes in Task Manager, or choose a container in Settings → Project.',
};

function on(platform: Platform, cures: BySystem): string {
  return cures[platform === 'darwin' || platform === 'win32' ? platform : 'linux'];
}

export function installGit(platform: Platform): string {
  return on(platform, INSTALL_GIT);
}

/** Returns what to try when a check has failed, and nothing more is known of the cause. */
export function usualCures(kind: CheckKind, platform: Platform, backend: Backend): string[] {
  const inTerminal = (cures: BySystem): string =>
    backend.kind === 'local'
      ? on(platform, cures)
      : `See that \`${backend.kind} run --rm ${backend.image} mktemp\` works, and check the image and the container arguments in Settings → Project.`;
  switch (kind) {
    case 'git':
      return ['If git names a file of your configuration, correct that file. If it does not, reinstall git.', REPORT];
    case 'settings':
    case 'snapshot':
    case 'worktree':
    case 'landing':
      return [on(platform, DISK), REPORT];
    case 'terminal':
    case 'sandbox':
      return [inTerminal(SHELL), REPORT];
    case 'mktemp':
      return [inTerminal(TEMPORARY), REPORT];
    case 'stop':
      return [inTerminal(LEFTOVERS), REPORT];
    case 'keychain':
      return ['Unlock the keychain, and answer its prompt if it shows one. A key can also come from the environment.'];
    case 'agent':
      return ['See that its command starts in your own terminal, and check its entry in Settings → Models.'];
    case 'machine':
      return [
        'See that `ssh` or `kubectl` reaches it from your own terminal, and check its entry in Settings → Machines.',
      ];
    case 'model':
      return [
        "Check your connection, your proxy and the provider's address, or choose another model in Settings → Models.",
      ];
    case 'project':
      return ['Run the set-up and verify commands in your own terminal, and see that both end by themselves.'];
  }
}
