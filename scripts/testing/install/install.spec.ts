import { readdirSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from '@playwright/test';
import { App } from '../../../e2e/helpers/app.ts';
import { startModelServer } from '../../../e2e/model-server/server.ts';
import { ROOT } from '../../process.js';
import { delegation, FILES, lastLine, start } from '../shipped.ts';

const IS_WINDOWS = process.platform === 'win32';

async function npm(app: App, ...args: string[]) {
  const { code, out, err } = await start(app, IS_WINDOWS ? 'npm.cmd' : 'npm', args);
  expect(code, err).toBe(0);
  return out.trim();
}

const SOURCES = {
  'a git URL': async () => [`git+${pathToFileURL(ROOT).href}`],
  'npm pack, with install scripts off': async (app: App, folder: string) => [
    join(folder, await npm(app, 'pack', ROOT, '--pack-destination', folder)),
    '--ignore-scripts',
  ],
};

for (const [name, source] of Object.entries(SOURCES)) {
  test(`muster works when installed from ${name}`, async () => {
    const app = new App(await startModelServer(delegation()), { files: FILES });
    try {
      const folder = dirname(app.home);
      const prefix = join(folder, 'npm prefix');
      await npm(app, 'install', '--global', '--prefix', prefix, ...(await source(app, folder)));
      const command = join(prefix, IS_WINDOWS ? 'muster.cmd' : 'bin/muster');
      expect(realpathSync(command)).toContain(prefix);
      const files = readdirSync(prefix, { recursive: true });

      const muster = (...args: string[]) => start(app, command, args, { XDG_CACHE_HOME: join(folder, 'cache') });
      const { code, out, err } = await muster('run', '--mode', 'hands-off', '--json', 'Have a look');
      expect(code, err).toBe(0);
      expect(lastLine(out).runs).toMatchObject([
        { state: 'completed', landing: 'landed', summary: expect.stringMatching(/commit[^]*quince 7/) },
      ]);
      expect(app.read('made.txt')?.trim()).toBe(app.git('hash-object', 'README.md').trim());

      expect(await muster('agents'), 'the second start').toMatchObject({
        out: expect.stringContaining('scout'),
        err: '',
      });
      expect(readdirSync(prefix, { recursive: true }), 'the installed folder, which may be root’s').toEqual(files);
    } finally {
      await app.dispose();
    }
  });
}
