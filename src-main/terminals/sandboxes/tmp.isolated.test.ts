import { readFileSync } from 'node:fs';
import { test, vi } from 'vitest';
import { fixture, SANDBOXED } from '../testing/fixture';
import { readProfile } from './seatbelt/testing/reader';
import * as wp from './write-probe';
test.each([1, 2, 3, 4, 5])('cost', async () => {
  const { terminals } = fixture(SANDBOXED, { realUser: true });
  const real = wp.probeWrites;
  let own = 0;
  const spy = vi.spyOn(wp, 'probeWrites').mockImplementation(async (...a) => {
    const t = performance.now();
    const r = await real(...a);
    own = performance.now() - t;
    return r;
  });
  const t = performance.now();
  const i = await terminals.isolation(SANDBOXED, true);
  console.log(i.kind, performance.now() - t, own);
  spy.mockRestore();
});
test('shipped', () => {
  const reqs = [
    'mach-lookup|com.apple.FSEvents',
    'mach-lookup|com.apple.coreservices.launchservicesd',
    'mach-lookup|com.apple.sysmond',
    'file-write-data|/dev/ttys004',
    'file-write-data|/dev/ttys004|com.apple.sandbox.pty',
    'file-write-data|/private/tmp/x',
    'file-write-data|/H/.npm/x',
    'network-outbound|/x/sock',
    'sysctl-read|kern.procargs2',
    'sysctl-read|hw.ncpu',
    'ipc-posix-sem',
    'file-read-data|/private/var/run/docker.sock',
    'lsopen',
  ];
  for (const n of ['gemini-open', 'gemini-base', 'srt', 'codex']) {
    const D = [
      'TARGET_DIR=/t',
      'TMP_DIR=/T',
      'CACHE_DIR=/C',
      'HOME_DIR=/H',
      ...[0, 1, 2, 3, 4].map((i) => `INCLUDE_DIR_${i}=/i`),
    ].flatMap((d) => ['-D', d]);
    const p = readProfile([...D, '-p', readFileSync(`/tmp/mac-x/${n}.sb`, 'utf8')]);
    console.log(
      n,
      reqs
        .filter((r) => {
          const [a, ...b] = r.split('|');
          return p.allows(a!, ...b);
        })
        .join('  '),
    );
  }
});
