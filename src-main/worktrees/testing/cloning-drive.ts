import { spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';

/** Mounts a btrfs drive, on which checkouts are clones, for all the tests of that kind. */
export default function mountCloningDrive(project: TestProject) {
  const top = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'muster-drive-')));
  const [image, drive] = [join(top, 'image'), join(top, 'drive')];
  fs.mkdirSync(drive);
  const steps = [
    ['truncate', '--size=4G', image],
    ['mkfs.btrfs', image],
    ['mount', '-o', 'loop', image, drive],
  ];
  const isMounted = steps.every(([program, ...args]) => spawnSync(program!, args).status === 0);
  if (isMounted) fs.chmodSync(drive, 0o1777);
  project.provide('drive', isMounted ? drive : undefined);
  return () => {
    if (isMounted) spawnSync('umount', ['--lazy', drive]);
    fs.rmSync(top, { recursive: true });
  };
}
