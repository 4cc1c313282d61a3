import type { Isolation } from '../../../src-shared/log/runs';
import { oneLine } from '../../../src-shared/text';
import { logSwallowed } from '../../common/diagnostics';
import { type Platform, THIS_PLATFORM } from '../../common/platform';
import type { Launcher } from '../launcher';
import { findSystemProgram } from '../paths';
import { removeFolder, type TerminalFolder } from '../private-folders';
import { unconfinedLauncher } from '../shells/local';
import type { Abilities } from '../terminal';
import { BubblewrapLauncher } from './bubblewrap';
import { probeNamespaces } from './namespace-probe';
import type { NamespaceSupport } from './run-namespaces';
import { SeatbeltLauncher } from './seatbelt/launcher';
import { findUserFolders, removeLeftFolders } from './seatbelt/user-folders';
import { type Complaint, probeWrites } from './write-probe';

/** The best confinement that this machine has, which may be none. */
export interface Sandbox {
  /** Makes the launcher for one run's shells. */
  launcher(): Launcher;
  abilities(network: boolean): Abilities;
  isolation(network: boolean): Isolation;
}

interface Working {
  name: string;
  platform: Platform;
  launcher: () => Launcher;
  support: NamespaceSupport | null;
  /** Says why runs share ports, in a sentence that may be empty. Returns null when each run has its own. */
  whyShared: (network: boolean) => string | null;
}

const OR_CONTAINER = "choose Docker or Podman in the project's settings";
const ALLOW_NAMESPACES =
  'On Ubuntu 24.04 and later, run `muster --apparmor | sudo sh` and restart Muster. Elsewhere, allow user namespaces';
const BORROWED =
  'Your dependency folders and build output are cloned if the disk can; if not, dependencies are read-only links.';
const CLONED = `${BORROWED} The project's runs share a clone of your toolchain caches.`;
const OFF = 'The network is off.';
const OFF_BUT_PORT = 'The network is off, and a run reaches its own server only on the PORT that it is given.';
const COVERED = "Your caches and build output are there, and a run's writes to them stay private.";
const LINKED = `${BORROWED} The project's runs share a toolchain cache in place of yours.`;

type NewFolder = () => Promise<TerminalFolder>;
/** Proves that a launcher confines. Returns null if it does. */
type Prove = (launcher: Launcher, network: boolean) => Promise<Complaint | null>;

/** Finds this machine's sandbox. It counts as one only once it has kept a real command's writes in. */
export async function probeSandbox(home: string, newFolder: NewFolder, platform = THIS_PLATFORM): Promise<Sandbox> {
  const prove: Prove = async (launcher, network) => {
    const folder = await newFolder();
    const complaint = await probeWrites(launcher, { musterHome: home, platform, network, folder });
    await removeFolder(folder.path);
    return complaint;
  };
  if (platform === 'darwin') return probeMacos(home, prove);
  if (platform === 'linux') return probeLinux(home, newFolder, prove);
  return noSandbox(`This system has none. Run Muster in WSL 2, or ${OR_CONTAINER}.`);
}

async function probeMacos(home: string, prove: Prove): Promise<Sandbox> {
  const userFolders = await findUserFolders();
  removeLeftFolders(userFolders, home).catch((error: unknown) => logSwallowed('removing temporary folders', error));
  const launcher = (): Launcher => new SeatbeltLauncher(home, userFolders);
  // The network's switch changes the profile, and sandbox-exec may refuse either one.
  const complaint = (await Promise.all([true, false].map((network) => prove(launcher(), network)))).find(Boolean);
  if (complaint) return failed('sandbox-exec', complaint, 'Start Muster outside any other sandbox');
  return working({ name: 'sandbox-exec', launcher, support: null, whyShared: () => '', platform: 'darwin' });
}

async function probeLinux(home: string, newFolder: NewFolder, prove: Prove): Promise<Sandbox> {
  const bwrap = findSystemProgram('bwrap');
  if (!bwrap) return noSandbox(`Install the bubblewrap package and restart Muster, or ${OR_CONTAINER}.`);
  const { support, whyShared } = await probeNamespaces(bwrap, await newFolder());
  const launcher = (): Launcher => new BubblewrapLauncher(bwrap, support, home);
  // With namespaces, the network is the keeper's concern and has been tried. Without, this asks the least of bubblewrap.
  const complaint = await prove(launcher(), support === null);
  if (complaint) return failed('bubblewrap', complaint, complaint.leaks ? `Reinstall ${bwrap}` : ALLOW_NAMESPACES);
  return working({
    name: 'bubblewrap',
    launcher,
    support,
    whyShared: (network) => (network ? whyShared : null),
    platform: 'linux',
  });
}

function failed(name: string, { text }: Complaint, cure: string): Sandbox {
  return noSandbox(`${name} failed (${oneLine(text, 200)}). ${cure}, or ${OR_CONTAINER}.`);
}

export function noSandbox(reason: string): Sandbox {
  const detail = `No sandbox: commands can read, write and reach all that you can. ${reason}`;
  return {
    launcher: () => unconfinedLauncher,
    abilities: () => ({ mountsBorrowed: false, mountsLayers: false, coversHome: false, ownPorts: false }),
    isolation: () => ({ kind: 'none', network: true, detail }),
  };
}

function working({ name, platform, launcher, support, whyShared }: Working): Sandbox {
  const hasOverlays = Boolean(support?.overlays);
  const files = `Sandboxed by ${name}: commands change only their own folder, and your credentials are hidden.`;
  const surroundings = platform === 'darwin' ? CLONED : hasOverlays ? COVERED : LINKED;
  const offline = platform === 'darwin' ? OFF_BUT_PORT : OFF;
  return {
    launcher,
    abilities: (network) => ({
      mountsBorrowed: hasOverlays,
      mountsLayers: support?.overlays === 'disk' && support.canVisit,
      coversHome: hasOverlays,
      ownPorts: whyShared(network) === null,
    }),
    isolation: (network) => ({
      kind: 'sandbox',
      network,
      detail: `${files} ${surroundings} ${network ? reach(whyShared(network)) : offline}`,
    }),
  };
}

function reach(whyShared: string | null): string {
  const on = 'The network is on, and reaches services on this machine';
  if (whyShared === null) return `${on}. Each run has ports of its own.`;
  // An abstract socket belongs to the network, and has no file that the sandbox could hide.
  const bus = process.env.DBUS_SESSION_BUS_ADDRESS?.includes('unix:abstract=') ? ', your session bus among them' : '';
  return `${on}${bus}. Runs share its ports, and each is given a PORT. ${whyShared}`.trim();
}
