import { cpSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { binOf, ROOT } from '../../scripts/process.js';
import { FRUITS, type Recipe } from './recipe.ts';
import { firstOnPath } from './toolchains.ts';

const manifest = (fields: object): string =>
  `${JSON.stringify({ private: true, type: 'module', ...fields }, null, 2)}\n`;

/** A monorepo in which the package `till` imports the built `dist` of the package `prices`. */
export const pnpm: Recipe = {
  name: 'pnpm',
  async toolchain(home) {
    const [lib, bin] = [join(home, '.local', 'lib'), join(home, '.local', 'bin')];
    cpSync(join(ROOT, 'node_modules', 'pnpm'), join(lib, 'node_modules', 'pnpm'), { recursive: true });
    mkdirSync(bin);
    symlinkSync(binOf('pnpm', 'pnpm', lib), join(bin, 'pnpm'));
    return firstOnPath(bin);
  },
  files: {
    '.gitignore': 'node_modules/\ndist/\n',
    'package.json': manifest({ name: 'shop' }),
    'pnpm-workspace.yaml': 'packages:\n  - packages/*\nignoredBuiltDependencies:\n  - esbuild\n',
    'packages/prices/package.json': manifest({
      name: '@shop/prices',
      exports: { './*': './dist/*.js' },
      scripts: { build: 'esbuild src/*.ts --outdir=dist' },
      dependencies: { json5: '2.2.3' },
      devDependencies: { esbuild: '0.25.0' },
    }),
    'packages/till/package.json': manifest({
      name: '@shop/till',
      scripts: { test: 'node --test' },
      dependencies: { '@shop/prices': 'workspace:*' },
    }),
    'packages/till/prices.test.js': `import assert from 'node:assert';
import { test } from 'node:test';

for (const fruit of ${JSON.stringify(FRUITS)}) {
  test(fruit, async () => {
    const { price } = await import('@shop/prices/' + fruit);
    console.log('price of ' + fruit + ' is ' + price);
    assert.ok(price > 0);
  });
}
`,
  },
  source: (fruit, price) => ({
    path: `packages/prices/src/${fruit}.ts`,
    content: `import json5 from 'json5';\n\nexport const price: number = json5.parse('{cents: ${price}}').cents;\n`,
  }),
  install: 'pnpm install',
  // In a terminal, pnpm otherwise folds away most of what a script prints.
  test: 'pnpm -r build && pnpm -r --stream test',
  fetches: /downloaded [1-9]/,
};
