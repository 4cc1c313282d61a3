import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import type { Platform } from '../common/platform';
import { listLiveFolder } from '../common/testing/live-folder';
import type { TerminalSpec } from './terminal';
import { bundle } from './testing/bundle';
import { fixture, PLAIN, SANDBOXED, stubbornProcesses } from './testing/fixture';
import { busyboxImage, podman, PODMAN_TEST_ARGS } from './testing/podman';

describe.runIf(process.platform === 'linux')('when the app is killed', () => {
  let built: string;

  beforeAll(async () => void (built = await bundle('owner')));
  afterAll(() => rmSync(built, { recursive: true }));

  async function startOwner(home: string, spec: TerminalSpec, platform?: Platform) {
    const stubborn = stubbornProcesses();
    // Windows loses a process that has neither its parent nor its environment.
    const command = platform === 'win32' ? `(setsid ${stubborn.sleep} &)\n`.repeat(3) : stubborn.command;
    const request = JSON.stringify({ home, spec, command, platform });
    const owner = spawn(process.execPath, ['--no-warnings', join(built, 'owner.mjs'), request], {
      stdio: ['ignore', 'ignore', 'inherit'],
    });
    const exited = once(owner, 'exit');
    const kill = () => (owner.kill('SIGKILL'), exited.then(() => undefined));
    onTestFinished(kill);
    await stubborn.started();
    return { stubborn, kill };
  }

  test.each([
    ['with no sandbox', PLAIN],
    ['in the sandbox', SANDBOXED],
  ])('its processes %s end, and recovery removes its folders', async (_, backend) => {
    const { home, spec, terminals } = fixture(backend);
    const { stubborn, kill } = await startOwner(home, spec);
    await terminals.recover();
    expect(listLiveFolder(join(home, 'terminals'))).toContainEqual(expect.stringMatching(/driver\.sh$/));
    await kill();
    await expect.poll(stubborn.find, { timeout: 20_000 }).toEqual([]);
    await terminals.recover();
    expect(readdirSync(join(home, 'terminals'))).toEqual([]);
  });

  test("on Windows, a watchdog in Git's shell ends the programs that have left the console", async () => {
    const { home, spec } = fixture(PLAIN, { platform: 'win32' });
    const { stubborn, kill } = await startOwner(home, spec, 'win32');
    await kill();
    await expect.poll(stubborn.find, { timeout: 20_000 }).toEqual([]);
  });

  test('its container ends, and recovery removes any that is left, but none of a live process', async () => {
    const image = busyboxImage();
    const { home, spec, terminals } = fixture(
      { kind: 'podman', image, args: PODMAN_TEST_ARGS, shareKey: 'a' },
      { realUser: true },
    );
    const { stubborn, kill } = await startOwner(home, spec);
    const label = `muster.owner=${readdirSync(join(home, 'terminals')).sort()[0]}`;
    // This is what a power cut leaves.
    const left = podman('create', '--label', label, ...PODMAN_TEST_ARGS, image, 'true');
    onTestFinished(() => void podman('rm', '--force', '--ignore', left));
    const containers = () => podman('ps', '-aq', '--filter', `label=${label}`).split('\n').filter(Boolean);
    await terminals.recover();
    expect(containers()).toHaveLength(2);
    expect(stubborn.find()).toHaveLength(3);

    await kill();
    await expect.poll(stubborn.find, { timeout: 20_000 }).toEqual([]);
    await terminals.recover();
    expect(containers()).toEqual([]);
  });
});
