import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../../src-shared/problem';
import { findSystemProgram } from '../paths';
import { removeFolder, type TerminalFolder } from '../private-folders';
import { runProgram } from '../program';
import { probeBubblewrap } from './bubblewrap';
import { Keeper } from './keeper';
import { connectNetwork } from './pasta';
import type { NamespaceSupport } from './run-namespaces';

export interface Probed {
  /** This is null on a machine where shells cannot share namespaces. */
  support: NamespaceSupport | null;
  /** Why runs share this machine's ports, and how to fix that. It is null when each run has its own ports. */
  whyShared: string | null;
}

/** Finds out which namespaces and overlays work on this machine, by making each once. It removes `folder`. */
export async function probeNamespaces(bwrap: string, folder: TerminalFolder): Promise<Probed> {
  const [disk = '', memory = ''] = ['disk', 'memory'].map((name) => join(folder.path, name));
  try {
    for (const path of [disk, memory]) mkdirSync(path);
    const overlays = [disk, memory].map((upper) => ({ lower: folder.control, upper, inMemory: upper === memory }));
    await using keeper = await Keeper.start({ bwrap, folder: folder.path, overlays, ownNetwork: true });
    const pasta = findSystemProgram('pasta');
    const [file, ...args] = [...keeper.visitCommand, '/bin/sh', '-c', ':'];
    const [complaint, visit, whyShared] = await Promise.all([
      probeBubblewrap(bwrap, keeper.enterCommand({ network: true })),
      runProgram({ file, args }),
      pasta ? probePasta(pasta, keeper.pid, folder.path) : 'Install the passt package to give each run its own.',
    ]);
    if (complaint !== null) throw new Error(complaint);
    const kept = keeper.mountPointOf(disk) ? 'disk' : keeper.mountPointOf(memory) ? 'memory' : null;
    return { support: { bwrap, overlays: kept, canVisit: visit.ok, pasta: whyShared ? null : pasta }, whyShared };
  } catch (error) {
    return { support: null, whyShared: `Shells cannot share a namespace here (${messageOf(error)}).` };
  } finally {
    await removeFolder(folder.path);
  }
}

async function probePasta(pasta: string, pid: number, folder: string): Promise<string | null> {
  try {
    await using _connection = await connectNetwork(pasta, pid, folder);
    return null;
  } catch (error) {
    return `pasta could not give each its own (${messageOf(error)}).`;
  }
}
