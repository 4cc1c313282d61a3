import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { main, ROOT, ScriptError, virtualDisplay } from './process.js';
import { electronPath } from './set-up/electron.js';
import { setUpApp } from './set-up/set-up.js';

await main(async () => {
  const display = virtualDisplay();
  await setUpApp(['git', 'bubblewrap', 'passt', 'openssh-client', ...display.packages]);
  const node = [electronPath(), '--experimental-transform-types', '--disable-warning=ExperimentalWarning'];
  const [command, ...args] = [...display.command, ...node, join(ROOT, 'bench', 'main.ts'), ...process.argv.slice(2)];
  // By default git would go on packing a large project in the background while the benchmark is being timed.
  const noPacking = { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'gc.auto', GIT_CONFIG_VALUE_0: '0' };
  const env = { ...process.env, ...noPacking, ELECTRON_RUN_AS_NODE: '1' };
  const { status, error } = spawnSync(command, args, { cwd: ROOT, stdio: 'inherit', env });
  if (error) throw new ScriptError(`The benchmark could not start: ${error.message}`);
  return status ?? 130;
});
