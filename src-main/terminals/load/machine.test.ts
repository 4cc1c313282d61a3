import { expect, test } from 'vitest';
import { withinCgroups } from './memory';
import { parsePs, sumTrees } from './processes';

const MACHINE = { total: 16_000, available: 12_000 };
const reading = (files: Record<string, string>) => (path: string) => files[path] ?? '';

test('the limit of a cgroup above ours holds, and its file cache counts as available', () => {
  const read = reading({
    '/proc/self/cgroup': '0::/user.slice/app.scope\n',
    '/sys/fs/cgroup/user.slice/app.scope/memory.max': 'max\n',
    '/sys/fs/cgroup/user.slice/memory.max': '4000\n',
    '/sys/fs/cgroup/user.slice/memory.current': '3900\n',
    '/sys/fs/cgroup/user.slice/memory.stat': 'anon 900\ninactive_file 2000\nactive_file 1000\n',
  });
  expect(withinCgroups(MACHINE, read)).toEqual({ total: 4000, available: 3100 });
});

test('in a container with the older cgroups, the limit is found at the root', () => {
  const read = reading({
    '/proc/self/cgroup': '4:memory:/docker/abc\n0::/\n',
    '/sys/fs/cgroup/memory/memory.limit_in_bytes': '2000\n',
    '/sys/fs/cgroup/memory/memory.usage_in_bytes': '1500\n',
    '/sys/fs/cgroup/memory/memory.stat': 'active_file 7\ntotal_active_file 100\n',
  });
  expect(withinCgroups(MACHINE, read)).toEqual({ total: 2000, available: 600 });
});

test("without cgroups the memory is the machine's", () => {
  expect(withinCgroups(MACHINE, reading({}))).toEqual(MACHINE);
});

test("a shell's use is that of all its descendants, as ps lists them", async () => {
  const table = parsePs(
    ['10 1 100 0:00.50 Ss', '11 10 2000 1:02.00 R+', '12 11 3000 0:01.00 R+', '20 1 9000 9:00.00 R'].join('\n'),
  );
  expect(await sumTrees(table, [10])).toEqual(new Map([[10, { cpuMs: 63_500, runnable: 2, bytes: 5100 * 1024 }]]));
});
