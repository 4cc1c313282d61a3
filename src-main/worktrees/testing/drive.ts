import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished, type TestContext } from 'vitest';

/** A new file system in an image file. The test is skipped, with the reason, where it cannot be mounted. */
export function blankDrive({ skip }: TestContext, ...format: [string, ...string[]]) {
  const top = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'muster-drive-')));
  const [image, drive] = [join(top, 'image'), join(top, 'drive')];
  let device: string | undefined;
  const unmount = () => {
    if (!device) return;
    spawnSync('umount', ['--lazy', drive]);
    spawnSync('losetup', ['--detach', device]);
    device = undefined;
  };
  onTestFinished(() => {
    unmount();
    fs.rmSync(top, { recursive: true });
  });
  const run = (program: string, ...args: string[]) => {
    const { status, stdout, stderr, error } = spawnSync(program, args, { encoding: 'utf8' });
    if (status !== 0) skip(`This needs Linux, root and a loop device. ${program}: ${error ?? stderr}`);
    return stdout.trim();
  };
  fs.mkdirSync(drive);
  run('truncate', '--size=32M', image);
  run(...format, image);
  const mount = (program: string, ...options: string[]) => {
    device = run('losetup', '--find', '--show', image);
    run(program, ...options, device, drive);
  };
  return { image, drive, mount, unmount };
}
