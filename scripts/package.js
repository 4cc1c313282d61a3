import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { removePath } from './held-files.js';
import { packagedApp } from './package/layout.js';
import { makeDeb, makeTarball } from './package/linux.js';
import { macSigning } from './package/signing.js';
import { binOf, demand, main, ROOT, say, ScriptError } from './process.js';
import { CONDA_ELECTRON_VERSION } from './set-up/conda-electron.js';
import { downloadEnvironment, electronPath, isStandIn } from './set-up/electron.js';
import { setUpApp } from './set-up/set-up.js';

function readOptions() {
  try {
    const options = { dir: { type: 'boolean' }, quick: { type: 'boolean' }, output: { type: 'string' } };
    return parseArgs({ options }).values;
  } catch (error) {
    throw new ScriptError(`${error.message}\nUsage: npm run package [-- [--dir] [--quick] [--output FOLDER]]`, 2);
  }
}

async function configure({ output, quick }, signing) {
  const { parse } = await import('yaml');
  const config = parse(readFileSync(join(ROOT, 'electron-builder.yml'), 'utf8'));
  if (output) config.directories.output = resolve(process.env.INIT_CWD ?? '', output);
  if (process.env.MUSTER_BUILD) config.files.find(({ to }) => to === 'out').from = process.env.MUSTER_BUILD;
  if (quick) config.compression = 'store';
  Object.assign(config.mac, signing?.mac);
  if (!isStandIn()) return config;
  return { ...config, electronDist: dirname(electronPath()), electronVersion: CONDA_ELECTRON_VERSION };
}

function runBuilder(config, args, env) {
  const scratch = mkdtempSync(join(tmpdir(), 'muster-package-'));
  try {
    const file = join(scratch, 'config.json');
    writeFileSync(file, JSON.stringify(config));
    const { status } = spawnSync(
      process.execPath,
      [binOf('electron-builder'), '--config', file, '--publish', 'never', ...args],
      { cwd: ROOT, stdio: 'inherit', env: { ...downloadEnvironment(), ...env } },
    );
    if (status !== 0) throw new ScriptError('electron-builder failed. Correct the error above.');
  } finally {
    removePath(scratch);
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
  const options = readOptions();
  await setUpApp();
  const signing = process.platform === 'darwin' ? macSigning() : null;
  const config = await configure(options, signing);
  runBuilder(config, options.dir ? ['--dir'] : [], signing?.env);
  const output = resolve(ROOT, config.directories.output);
  const app = packagedApp(output);
  await checkFuses(app.executable, config.electronFuses);
  if (signing) {
    const cure = `The signature is broken, so macOS would call the app damaged. Do not ship ${app.folder}.`;
    demand('/usr/bin/codesign', ['--verify', '--deep', '--strict', app.folder], cure);
  }
  say(`The app is in ${app.folder}, and its command line is ${app.command}`);
  if (process.platform === 'linux' && !options.dir) {
    say('Compressing…');
    for (const make of [makeTarball, makeDeb]) say(`Made ${make(app.folder, output, options)}`);
  }
  if (signing?.isAdHoc)
    say('No certificate was found, so the app is signed ad hoc. See docs/install.md on Gatekeeper.');
  if (isStandIn()) {
    say(
      `This is not a release build: it holds Electron ${CONDA_ELECTRON_VERSION} from conda-forge. For one, run npm ci and then this again, where Electron's own download can be reached.`,
    );
  }
  return 0;
});
