import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { fromCondaForge, fromDebian } from '../../../../real/projects/toolchains';
import { withoutSandbox } from '../../../terminals/testing/no-sandbox';
import { pathRewriter } from '../../../worktrees/copies/own-paths';
import { contents, write } from '../../../worktrees/testing/world';
import { delegates, harness, runs } from '../../testing/harness';

const PYTHON = '/usr/bin/python3';
const PNPM = `node ${join(import.meta.dirname, '../../../../node_modules/pnpm/bin/pnpm.cjs')}`;
const packages = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'muster-packages-')));
const sh = (cwd: string, command: string) => execFileSync('sh', ['-ec', command], { cwd, encoding: 'utf8' });
const wheel = (name: string, version: number) => join(packages, `${name}-${version}-py3-none-any.whl`);
const tarball = (name: string, version: number) => join(packages, `${name}-${version}.tgz`);

function pack(name: string, version: number) {
  const [dir, info] = [join(packages, `${name}${version}`), `${name}-${version}.dist-info`];
  write(dir, {
    [`${name}/__init__.py`]: `def main():\n    print("${name} ${version}")\n`,
    [`${info}/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: ${version}\n`,
    [`${info}/WHEEL`]: 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
    [`${info}/entry_points.txt`]: `[console_scripts]\n${name} = ${name}:main\n`,
    [`${info}/RECORD`]: '',
    'package/package.json': JSON.stringify({ name, version: `${version}.0.0` }),
    'package/index.js': `console.log('${name} ${version}');\n`,
  });
  sh(
    dir,
    `${PYTHON} -m zipfile -c ${wheel(name, version)} ${name} ${info}; tar -czf ${tarball(name, version)} package`,
  );
}

/** Has a subagent with no sandbox run a command, and checks that it changed nothing in the user's own folders. */
async function unconfined(command: string, prepare: (h: Awaited<ReturnType<typeof harness>>) => string[]) {
  withoutSandbox();
  const h = await harness(
    { main: [delegates([{ goal: 'a' }]), 'done'], a: [runs(command), 'ok'] },
    { files: { 'package.json': '{}' }, settings: { mode: 'work-along' } },
  );
  h.setProject('subagentTerminal', true);
  const folders = [h.dir, ...prepare(h)];
  const before = folders.map((folder) => contents(folder));
  await h.turn();
  expect(folders.map((folder) => contents(folder))).toEqual(before);
  return h.requestsOf('a')[1].messages.findLast(({ role }) => role === 'tool').text;
}

function activate(environment: string) {
  vi.stubEnv('VIRTUAL_ENV', environment);
  vi.stubEnv('PATH', [join(environment, 'bin'), process.env.PATH].join(delimiter));
}

describe.runIf(process.platform === 'linux')("with no sandbox, the user's packages are safe from", () => {
  const venv = join(packages, 'venv');
  let uv = '';
  beforeAll(async () => {
    await fromDebian('python3-venv');
    uv = `${join(await fromCondaForge('uv', 'uv'), 'uv')} --offline --no-cache`;
    for (const [name, version] of [
      ['kept', 1],
      ['kept', 2],
      ['gone', 1],
      ['added', 1],
    ] as const)
      pack(name, version);
    sh(packages, `${PYTHON} -m venv venv; venv/bin/pip install -q --no-index ${wheel('kept', 1)} ${wheel('gone', 1)}`);
  });
  afterAll(() => fs.rmSync(packages, { recursive: true }));

  test("a bare pip, while the project's environment is activated", async () => {
    const command = `pip install -q --no-index ${wheel('kept', 2)} ${wheel('added', 1)} && pip uninstall -qy gone && kept && added && ! gone`;
    const output = await unconfined(command, ({ dir }) => {
      sh(dir, `cp -a ${venv} .venv; grep -lI ${venv} .venv/bin/* | xargs sed -i 's|${venv}|${dir}/.venv|'`);
      activate(join(dir, '.venv'));
      return [];
    });
    expect(output).toMatch(/kept 2\nadded 1\n.*not found\n+Exit code: 0/);
  });

  test('a bare pip, while an environment outside the project is activated', async () => {
    const install = `pip install -q --no-index ${wheel('kept', 2)}`;
    const command = `kept; pip uninstall -qy gone; ${PYTHON} -m venv --without-pip .venv; ${install}; .venv/bin/kept`;
    vi.stubEnv('PYTHONDONTWRITEBYTECODE', '1');
    const output = await unconfined(command, () => {
      activate(venv);
      return [venv];
    });
    expect(output).toMatch(/^kept 1\n.*Could not locate Python interpreter.*\.venv\nkept 2\n/);
  });

  test('uv, while an environment outside the project is activated, and named in its settings', async () => {
    const install = `${uv} pip install -q ${wheel('kept', 2)}`;
    const project = `printf '[project]\\nname = "shop"\\nversion = "1"' >pyproject.toml`;
    const command = `${install}; ${project}; ${uv} sync -q; ${install}; .venv/bin/kept`;
    const output = await unconfined(command, () => {
      activate(venv);
      for (const name of ['UV_PROJECT_ENVIRONMENT', 'UV_PYTHON']) vi.stubEnv(name, venv);
      vi.stubEnv('UV_SYSTEM_PYTHON', '1');
      return [venv];
    });
    expect(output).toMatch(/No virtual environment found[^]*\nkept 2\n/);
  });

  test('uv, while what passes for a conda environment is activated', async () => {
    const command = `${PYTHON} -m venv --without-pip .venv; ${uv} pip install -q ${wheel('kept', 2)}; .venv/bin/kept`;
    const output = await unconfined(command, ({ machine }) => {
      const conda = join(machine.top, 'work');
      sh(machine.top, `${PYTHON} -m venv --without-pip work; mkdir work/conda-meta`);
      vi.stubEnv('CONDA_PREFIX', conda);
      vi.stubEnv('CONDA_DEFAULT_ENV', 'work');
      return [conda];
    });
    expect(output).toMatch(/^kept 2\n/);
  });

  test("a pip that belongs to no virtual environment, as conda's and the system's do", async () => {
    const pip = sh(packages, 'echo venv/lib/*/site-packages/pip').trim();
    const command = `${PYTHON} -B ${join(packages, pip)} install --no-index --user --break-system-packages ${wheel('added', 1)}`;
    expect(await unconfined(command, ({ machine }) => [machine.user])).toContain('activated virtualenv (required)');
  });

  test.each([
    ['npm', 'npm install --offline --no-audit --no-fund --silent', 'npm uninstall --offline --no-audit --silent'],
    ['pnpm', `${PNPM} add --offline --silent`, `${PNPM} remove --silent`],
  ])('%s, and from an edit inside a package', async (_, add, remove) => {
    const patch = (name: string) => `echo 'console.log("patched")' >>node_modules/${name}/index.js`;
    // A package that is installed again comes from the store, to which the user's own files are hard links.
    const command = `${patch('kept')} && ${add} ${tarball('kept', 2)} && ${remove} gone && ! test -e node_modules/gone && ${add} ${tarball('gone', 1)} && ${patch('gone')} && node -r kept -r gone -e 0`;
    const output = await unconfined(command, ({ dir }) => {
      sh(dir, `${add} ${tarball('kept', 1)} ${tarball('gone', 1)}`);
      return [];
    });
    expect(output).toMatch(/kept 2\ngone 1\npatched\n+Exit code: 0/);
  });

  test("a launcher that pip made on Windows, which then names the worktree's Python and still holds its script", () => {
    // Debian takes the launchers out of its pip.
    sh(packages, 'venv/bin/pip install -q --no-cache-dir --target pypi pip==25.2');
    // This is pip's own code and its own t64.exe. Only the test of the system is overruled.
    const make = String.raw`
import sys
sys.path.insert(0, 'pypi')
from pip._vendor.distlib import scripts
maker = scripts.ScriptMaker(None, '.')
maker._is_nt, maker.variants, maker.executable = True, {''}, r'C:\Users\me\shop\.venv\Scripts\python.exe'
maker._get_launcher = lambda kind: open(scripts.__file__.replace('scripts.py', 't64.exe'), 'rb').read()
maker.make('kept = kept:main')`;
    const python = (...args: string[]) =>
      execFileSync(join(venv, 'bin/python'), args, { cwd: packages, encoding: 'utf8' });
    python('-c', make);
    const made = fs.readFileSync(join(packages, 'kept.exe'));
    const moved = pathRewriter('win32', [{ from: 'c:\\users\\me\\shop', to: 'C:\\Users\\me too\\.app\\1a' }])(made);
    fs.writeFileSync(join(packages, 'moved.exe'), moved);

    // The launcher reckons back from the zip's last record to its start, and takes the last #! before that.
    const end = moved.lastIndexOf('PK\u0005\u0006');
    const zip = end - moved.readUInt32LE(end + 12) - moved.readUInt32LE(end + 16);
    const line = moved.lastIndexOf('#!', zip);
    expect(moved.toString('utf8', line, zip).trim()).toBe(
      '#!"C:\\Users\\me too\\.app\\1a\\.venv\\Scripts\\python.exe"',
    );
    expect([line > 100_000, moved.subarray(0, line).equals(made.subarray(0, line))]).toEqual([true, true]);
    expect(python('moved.exe')).toBe('kept 1\n');
  });
});
