import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { parseArgs } from 'node:util';
import { packagedApp } from './package/layout.js';
import { binOf, main, readJson, ROOT, say, ScriptError } from './process.js';
import { CONDA_ELECTRON_VERSION } from './set-up/conda-electron.js';
import { electronPath, isStandIn } from './set-up/electron.js';
import { setUpApp } from './set-up/set-up.js';

function readOptions() {
  try {
    return parseArgs({ options: { dir: { type: 'boolean' }, output: { type: 'string' } } }).values;
  } catch (error) {
    throw new ScriptError(`${error.message}\nUsage: npm run package [-- [--dir] [--output FOLDER]]`, 2);
  }
}

async function configure(output) {
  const { parse } = await import('yaml');
  const config = parse(readFileSync(join(ROOT, 'electron-builder.yml'), 'utf8'));
  if (output) config.directories.output = resolve(process.env.INIT_CWD ?? '', output);
  if (process.env.MUSTER_BUILD) config.files.find(({ to }) => to === 'out').from = process.env.MUSTER_BUILD;
  // A .deb must name a home page. If package.json has none, the folder that the .deb installs stands in.
  config.extraMetadata = {
    homepage: readJson(join(ROOT, 'package.json')).homepage ?? pathToFileURL('/opt/Muster').href,
  };
  if (!isStandIn()) return config;
  return { ...config, electronDist: dirname(electronPath()), electronVersion: CONDA_ELECTRON_VERSION };
}

function runBuilder(config, args) {
  const scratch = mkdtempSync(join(tmpdir(), 'muster-package-'));
  try {
    const file = join(scratch, 'config.json');
    writeFileSync(file, JSON.stringify(config));
    const { status } = spawnSync(
      process.execPath,
      [binOf('electron-builder'), '--config', file, '--publish', 'never', ...args],
      { cwd: ROOT, stdio: 'inherit' },
    );
    if (status !== 0) throw new ScriptError('electron-builder failed. Correct the error above.');
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

async function checkFuses(executable, wanted) {
  const { readFuses } = await import('./package/fuses.js');
  const wrong = Object.entries(await readFuses(executable)).filter(([name, state]) => state !== wanted[name]);
  if (wrong.length === 0) return;
  const names = wrong.map(([name]) => name).join(', ');
  throw new ScriptError(`These fuses differ from electron-builder.yml: ${names}. Do not ship ${executable}.`);
}

// This script imports npm packages dynamically, because set-up may have to install them first.
await main(async () => {
  const { dir, output } = readOptions();
  await setUpApp();
  const config = await configure(output);
  runBuilder(config, dir || isStandIn() ? ['--dir'] : []);
  const app = packagedApp(resolve(ROOT, config.directories.output));
  await checkFuses(app.executable, config.electronFuses);
  say(`The app is in ${app.folder}, and its command line is ${app.command}`);
  if (isStandIn()) {
    say(
      `This is not a release build: it holds Electron ${CONDA_ELECTRON_VERSION} from conda-forge, and no installer was made. For one, run npm ci and then this again, where Electron's own download can be reached.`,
    );
  }
  return 0;
});
