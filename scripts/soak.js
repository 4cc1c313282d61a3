import { spawnSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { main, ScriptError } from './process.js';
import { electronPath } from './set-up/electron.js';
import { setUpElectron, setUpPackages } from './set-up/set-up.js';

const TOOLS = ['git', 'bubblewrap', 'passt'];

await main(async () => {
  if (process.platform !== 'linux')
    throw new ScriptError('The soak reads /proc and fills a disk of its own, so it runs only on Linux.', 2);
  await setUpPackages(TOOLS);
  await setUpElectron(TOOLS, { required: true });
  // The import is dynamic because the module loads Vite, which set-up may only just have installed.
  const { bundleEngine } = await import('../e2e/folder-model/bundle.js');
  const built = await bundleEngine('bench/soak/soak.ts');
  const disk = realpathSync(mkdtempSync(join(tmpdir(), 'muster-soak-')));
  try {
    // In its own namespace, any user can mount the small disk that the soak fills, and no other process sees it.
    const command = ['--user', '--map-root-user', '--mount', electronPath(), join(built, 'soak.mjs')];
    const { status, error } = spawnSync('unshare', [...command, '--disk', disk, ...process.argv.slice(2)], {
      env: { ...process.env, ELECTRON_RUN_AS_NODE: '1', NODE_NO_WARNINGS: '1' },
      stdio: 'inherit',
    });
    if (error) throw new ScriptError(`unshare, from util-linux, could not be started: ${error.message}`);
    return status ?? 1;
  } finally {
    for (const folder of [disk, built]) rmSync(folder, { recursive: true, force: true });
  }
});
