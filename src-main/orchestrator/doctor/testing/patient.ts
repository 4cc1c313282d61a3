import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, vi } from 'vitest';
import type { Script } from '../../../../e2e/model-server/server';
import type { Check, CheckName, Checkup } from '../../../../src-shared/doctor';
import { openDoor } from '../../../commands/door';
import { processes } from '../../../common/testing/processes';
import { findProgram } from '../../../terminals/paths';
import { harness } from '../../testing/harness';

/** A real engine with a keychain that works, and ways to give its machine real faults. */
export async function patient(options: Parameters<typeof harness>[1] = {}, script: Script = () => 'OK') {
  const made = await harness(script, options);
  const { engine, home, dir, machine } = made;
  engine.services.keys.check = async () => ({ ok: true, detail: 'It works.' });
  const door = openDoor(engine);
  const pushed: Checkup[] = [];
  door.subscribe((push) => push.type === 'doctor' && pushed.push(push.checkup));
  const bin = join(machine.user, 'bin');
  mkdirSync(bin);
  const conversations = engine.services.log.conversations();
  const namesIn = (folder: string) => (existsSync(join(home, folder)) ? readdirSync(join(home, folder)) : []);
  // Every command of the checkup inherits this, and so can be told from those of other tests.
  const mark = `DOCTOR_TEST=${machine.top}\0`;
  vi.stubEnv('DOCTOR_TEST', machine.top);

  return {
    ...made,
    door,
    pushed,
    examine: (folder: string | null = dir) => door.call('doctor.run', { folder }),
    /** Puts a script on the PATH in a program's place. In the script, `$real` is the program itself. */
    replace: (name: string, body: string) => {
      writeFileSync(join(bin, name), `#!/bin/sh\nreal=${findProgram(name)}\n${body}\n`, { mode: 0o755 });
      vi.stubEnv('PATH', `${bin}:${process.env.PATH}`);
    },
    uninstall: (name: string) => {
      for (const each of readdirSync('/usr/bin'))
        if (each !== name) symlinkSync(join('/usr/bin', each), join(bin, each));
      vi.stubEnv('PATH', bin);
    },
    /** Lists the files of this name in the scratch folders' worktrees. */
    scratchFiles: (name: string) =>
      namesIn('doctor')
        .flatMap((id) => [1, 2, 3, 4].map((count) => join(home, 'doctor', id, `home/worktrees/plain-${count}`, name)))
        .filter((path) => existsSync(path)),
    expectNothingLeft: () => {
      for (const folder of ['doctor', 'stores', 'worktrees', 'caches']) expect(namesIn(folder), folder).toEqual([]);
      expect(engine.services.log.conversations()).toEqual(conversations);
      const left = processes().filter(
        ({ pid, command }) =>
          command.includes(join(home, 'doctor')) ||
          (/stubborn|^sleep\0/.test(command) && variablesOf(pid).includes(mark)),
      );
      expect(left).toEqual([]);
    },
  };
}

function variablesOf(pid: number) {
  try {
    return readFileSync(`/proc/${pid}/environ`, 'utf8');
  } catch {
    return '';
  }
}

/** Maps each check that did not pass to its state. */
export function faultsOf({ checks }: Checkup) {
  return Object.fromEntries(checks.filter(({ state }) => state !== 'passed').map(({ name, state }) => [name, state]));
}

export function checkOf({ checks }: Checkup, wanted: CheckName): Check {
  return checks.find(({ name }) => name === wanted)!;
}
