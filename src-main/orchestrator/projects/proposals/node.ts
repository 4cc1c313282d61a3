import { z } from 'zod';
import type { Proposal } from '../../../../src-shared/conversations';
import type { FolderView } from './folder-view';

const table = z.record(z.string(), z.unknown()).catch({});
const manifestSchema = z.object({
  packageManager: z.string().catch(''),
  scripts: table,
  dependencies: table,
  devDependencies: table,
  workspaces: z.unknown().optional(),
});
type Manifest = z.infer<typeof manifestSchema>;

const MANAGERS = {
  pnpm: { files: ['pnpm-lock.yaml', 'pnpm-workspace.yaml'], install: 'pnpm install --prefer-offline' },
  yarn: { files: ['yarn.lock'], install: 'yarn install' },
  bun: { files: ['bun.lock', 'bun.lockb'], install: 'bun install' },
  npm: { files: ['package-lock.json'], install: 'npm install --prefer-offline --no-audit --no-fund' },
};
type Manager = keyof typeof MANAGERS;
const NAMES = Object.keys(MANAGERS) as Manager[];

export async function proposeForNode(folder: FolderView): Promise<Proposal | null> {
  const manifest = parse(await folder.read('package.json'));
  if (!manifest) return null;
  const manager =
    NAMES.find((name) => manifest.packageManager.startsWith(`${name}@`)) ??
    NAMES.find((name) => folder.find(...MANAGERS[name].files)) ??
    'npm';
  const isWorkspace = manifest.workspaces !== undefined || folder.find('pnpm-workspace.yaml') !== undefined;
  const hasDependencies =
    isWorkspace || Object.keys({ ...manifest.dependencies, ...manifest.devDependencies }).length > 0;
  const script = (name: string): string => {
    const text = manifest.scripts[name];
    // This is the placeholder that `npm init` writes.
    return typeof text === 'string' && !text.includes('no test specified') ? text : '';
  };
  // `bun test` is Bun's own test runner, and not the script.
  const run = (name: string): string =>
    name === 'test' && manager !== 'bun' ? `${manager} test` : `${manager} run ${name}`;
  const own = (name: string): string | undefined => (script(name) ? run(name) : undefined);
  const inAll = (name: string): string | undefined => (isWorkspace ? inEveryPackage(folder, manager, name) : undefined);

  const test = own('test') ?? inAll('test');
  const build = own('build') ?? inAll('build');
  const buildsFirst = /\b(build|tsc|turbo|nx)\b(?![\\/])/.test(`${script('pretest')} ${script('test')}`);
  // The packages of a workspace import each other's build output, and some other tests name that output.
  const needsBuild = isWorkspace || /\b(dist|build|lib|out)[\\/]/.test(script('test')) || (await namesOutput(folder));
  const fallback = own('check') ?? own('typecheck') ?? build;
  return {
    source: 'package.json',
    verify: test ? folder.chain([needsBuild && !buildsFirst && build, test]) : (fallback ?? null),
    setup: MANAGERS[manager].install,
    needsSetup: hasDependencies && !folder.find('node_modules', '.pnp.cjs'),
  };
}

/** Whether the package's entry point is build output, which a test that imports the package would then load. */
async function namesOutput(folder: FolderView): Promise<boolean> {
  return /"(main|module|import|require|default|exports)":\s*"(\.\/)?(dist|build|lib|out)\//.test(
    await folder.read('package.json'),
  );
}

function inEveryPackage(folder: FolderView, manager: Manager, script: string): string | undefined {
  switch (manager) {
    case 'pnpm':
      return `pnpm -r --if-present run ${script}`;
    case 'npm':
      return `npm run ${script} --workspaces --if-present`;
    case 'yarn':
      if (folder.find('.yarnrc.yml')) return `yarn workspaces foreach -At run ${script}`;
      // Yarn 1 fails at a package that lacks the script, and many packages have no build script.
      return script === 'test' ? 'yarn workspaces run test' : undefined;
    case 'bun':
      return `bun run --if-present --filter '*' ${script}`;
  }
}

function parse(text: string): Manifest | null {
  try {
    return manifestSchema.parse(JSON.parse(text.trim()));
  } catch {
    // A manifest that does not parse is left for the package manager to report.
    return null;
  }
}
