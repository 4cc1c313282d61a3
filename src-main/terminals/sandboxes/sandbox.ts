import type { Isolation } from '../../../src-shared/log/runs';
import { oneLine } from '../../../src-shared/text';
import type { Launcher } from '../launcher';
import { findSystemProgram } from '../paths';
import type { TerminalFolder } from '../private-folders';
import { unconfinedLauncher } from '../shells/local';
import type { Abilities } from '../terminal';
import { BubblewrapLauncher, probeBubblewrap } from './bubblewrap';
import { probeNamespaces } from './namespace-probe';
import type { NamespaceSupport } from './run-namespaces';
import { probeSeatbelt, seatbeltLauncher } from './seatbelt';

/** The best confinement that this machine has, which may be none. */
export interface Sandbox {
  /** Makes the launcher for one run's shells. */
  launcher(): Launcher;
  abilities(network: boolean): Abilities;
  isolation(network: boolean): Isolation;
}

interface Working {
  name: string;
  launcher: () => Launcher;
  support: NamespaceSupport | null;
  /** Says why runs share ports, in a sentence that may be empty. Returns null when each run has its own. */
  whyShared: (network: boolean) => string | null;
}

const OR_CONTAINER = "choose Docker or Podman in the project's settings";
const COVERED = "Your caches and build output are there, and a run's writes to them stay private.";
const LINKED =
  "Dependency folders are linked and read-only, and the project's runs share a toolchain cache in place of yours.";

export async function probeSandbox(home: string, newFolder: () => Promise<TerminalFolder>): Promise<Sandbox> {
  if (process.platform === 'darwin') {
    const complaint = await probeSeatbelt(await newFolder());
    const launcher = (): Launcher => seatbeltLauncher(home);
    if (complaint === null) return working({ name: 'sandbox-exec', launcher, support: null, whyShared: () => '' });
    return noSandbox(
      `sandbox-exec failed (${oneLine(complaint, 200)}). Start Muster outside any other sandbox, or ${OR_CONTAINER}.`,
    );
  }
  if (process.platform !== 'linux') return noSandbox(`This system has none. Run Muster in WSL 2, or ${OR_CONTAINER}.`);

  const bwrap = findSystemProgram('bwrap');
  if (!bwrap) return noSandbox(`Install the bubblewrap package and restart Muster, or ${OR_CONTAINER}.`);
  const { support, whyShared } = await probeNamespaces(bwrap, await newFolder());
  const complaint = support ? null : await probeBubblewrap(bwrap);
  if (complaint === null) {
    return working({
      name: 'bubblewrap',
      launcher: () => new BubblewrapLauncher(bwrap, support, home),
      support,
      whyShared: (network) => (network ? whyShared : null),
    });
  }
  return noSandbox(
    `bubblewrap failed (${oneLine(complaint, 200)}). Allow it to make user namespaces (on Ubuntu, with an AppArmor ` +
      `profile for ${bwrap}) and restart Muster, or ${OR_CONTAINER}.`,
  );
}

export function noSandbox(reason: string): Sandbox {
  const detail = `No sandbox: commands can read, write and reach all that you can. ${reason}`;
  return {
    launcher: () => unconfinedLauncher,
    abilities: () => ({ mountsBorrowed: false, mountsLayers: false, coversHome: false, ownPorts: false }),
    isolation: () => ({ kind: 'none', network: true, detail }),
  };
}

function working({ name, launcher, support, whyShared }: Working): Sandbox {
  const hasOverlays = Boolean(support?.overlays);
  const files = `Sandboxed by ${name}: commands change only their own folder, and your credentials are hidden.`;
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
      detail: `${files} ${hasOverlays ? COVERED : LINKED} ${network ? reach(whyShared(network)) : 'The network is off.'}`,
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
