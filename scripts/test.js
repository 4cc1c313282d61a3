import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { binOf, capture, main, ONLY_LOOPBACK, readJson, ROOT, ScriptError, virtualDisplay } from './process.js';
import { electronPath } from './set-up/electron.js';
import { setUpElectron, setUpPackages } from './set-up/set-up.js';
import { countPlaywright, countVitest, summary, tally } from './tally.js';

const TYPED_FOLDERS = ['src-main', 'src-preload', 'src-shared', 'src-renderer'];
const TEST_TOOLS = ['git', 'bubblewrap', 'passt', 'python3'];
/** A test of a real project installs its own toolchain, so that running one does not fetch them all. */
const REAL_TOOLS = [
  'podman',
  'runc',
  'docker.io',
  'uidmap',
  'busybox-static',
  'iproute2',
  'exfat-fuse',
  'exfatprogs',
  'btrfs-progs',
  'openssh-client',
];

function run(name, [command, ...args], { env, report, count } = {}) {
  console.log(`\n── ${name}`);
  const started = performance.now();
  const PATH = [join(ROOT, 'node_modules', '.bin'), process.env.PATH].join(delimiter);
  const { status, signal, error } = spawnSync(command, args, {
    cwd: ROOT,
    stdio: 'inherit',
    env: { ...process.env, ELECTRON_RUN_AS_NODE: undefined, PATH, ...env },
  });
  if (signal === 'SIGINT') throw new ScriptError('Interrupted.', 130);
  if (error) console.error(error.message);
  console.log(`── ${name}: ${((performance.now() - started) / 1000).toFixed(1)} s`);
  const counts = report && existsSync(report) ? count(readJson(report)) : null;
  return { name, ...tally(status === 0, counts) };
}

const tool = (name, command) => [process.execPath, binOf(name, command)];

function playwright(name, args, scratch, wrapper = []) {
  const report = join(scratch, `${name}.json`);
  const command = [...wrapper, ...tool('@playwright/test', 'playwright'), 'test', '--reporter=list,json', ...args];
  return run(name, command, { env: { PLAYWRIGHT_JSON_OUTPUT_FILE: report }, report, count: countPlaywright });
}

function vitest(name, args, scratch) {
  const report = join(scratch, 'vitest.json');
  const reporters = ['--reporter=default', '--reporter=json', `--outputFile.json=${report}`];
  const command = [electronPath(), binOf('vitest'), 'run', ...reporters, ...args];
  return run(name, command, { env: { ELECTRON_RUN_AS_NODE: '1' }, report, count: countVitest });
}

function onBuiltApp(name, args, scratch) {
  const built = process.env.MUSTER_BUILD ? [] : [run('build', [...tool('electron-vite'), 'build'])];
  if (built[0]?.failed) return built;
  return [...built, playwright(name, args, scratch, virtualDisplay().command)];
}

/** Installs the real outside agents if any of their tests is chosen, and runs those where there is only loopback. */
function withRealAgents(args, scratch) {
  const chosen = ['--project=agents', ...args];
  const list = [binOf('@playwright/test', 'playwright'), 'test', '--list', '--pass-with-no-tests', ...chosen];
  if (process.platform !== 'linux' || /^Total: 0 /m.test(capture(process.execPath, list).stdout)) return [];
  const node = [electronPath(), '--experimental-transform-types', '--disable-warning=ExperimentalWarning'];
  const installed = run('real agents', [...node, 'real/agents/install.ts'], { env: { ELECTRON_RUN_AS_NODE: '1' } });
  if (installed.failed) return [installed];
  return [playwright('tests with real agents', chosen, scratch, [...virtualDisplay().command, ...ONLY_LOOPBACK])];
}

/** The real tests and the install tests download for minutes, so they run only when asked for. */
const DEFAULT_STAGES = ['check', 'unit', 'e2e'];

const STAGES = {
  check: () => [
    run('format', [...tool('oxfmt'), '--check']),
    run('lint', [...tool('oxlint'), '--type-aware', '--deny-warnings']),
    ...TYPED_FOLDERS.map((folder) => run(`types of ${folder}`, [...tool('typescript', 'tsc'), '-p', folder])),
    run('unused code', tool('knip')),
  ],

  unit: (args, scratch) => [vitest('unit tests', ['--project=isolated', '--project=shared', ...args], scratch)],

  e2e: (args, scratch) => onBuiltApp('end-to-end tests', ['--project=e2e', ...args], scratch),

  real(args, scratch) {
    // A filter may match tests of one runner only, and the two have different names for the same option.
    const forVitest = args.map((arg) => arg.replace(/^(-g|--grep)(?==|$)/, '--testNamePattern'));
    const results = [
      vitest(
        'real unit tests',
        ['--project=real', '--project=overlays', '--project=clones', '--passWithNoTests', ...forVitest],
        scratch,
      ),
      ...onBuiltApp('real end-to-end tests', ['--project=real', '--pass-with-no-tests', ...args], scratch),
    ];
    if (!results.some(({ name, failed }) => name === 'build' && failed)) results.push(...withRealAgents(args, scratch));
    const ran = results.some(({ name, passed, failed }) => failed > 0 || (name !== 'build' && passed > 0));
    if (!ran) throw new ScriptError(`No test that runs on this system matches: ${args.join(' ')}`, 2);
    return results;
  },

  install: (args, scratch) => [playwright('install tests', ['--config=scripts/testing/install', ...args], scratch)],
};

await main(async () => {
  const [only, ...args] = process.argv.slice(2);
  if (only !== undefined && !Object.hasOwn(STAGES, only)) {
    throw new ScriptError(
      'Usage: npm test [-- check | unit [VITEST ARGUMENTS] | e2e [PLAYWRIGHT ARGUMENTS] | real [PATH]... [--grep TITLE] | install]',
      2,
    );
  }
  const stages = only ? [only] : DEFAULT_STAGES;
  const display = stages.includes('e2e') || only === 'real' ? virtualDisplay().packages : [];
  const tools = only === 'check' ? [] : [...TEST_TOOLS, ...display, ...(only === 'real' ? REAL_TOOLS : [])];
  await setUpPackages(tools);
  if (only !== 'check') await setUpElectron(tools, { required: true });

  const scratch = mkdtempSync(join(tmpdir(), 'muster-reports-'));
  try {
    const results = stages.flatMap((stage) => STAGES[stage](args, scratch));
    console.log(`\n${summary(results)}`);
    return results.some(({ failed }) => failed > 0) ? 1 : 0;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
});
