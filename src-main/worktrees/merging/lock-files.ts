import { posix } from 'node:path';
import { listSome } from '../../../src-shared/text';

interface Manager {
  lockFile: string;
  manifest: string;
  /** Brings the lock file in line with the manifests, upgrading and installing as little as the tool allows. */
  regenerate: string;
  install: string;
}

const MANAGERS: readonly Manager[] = (
  [
    ['package-lock.json', 'package.json', 'npm install --package-lock-only --ignore-scripts --no-audit', 'npm install'],
    [
      'npm-shrinkwrap.json',
      'package.json',
      'npm install --package-lock-only --ignore-scripts --no-audit',
      'npm install',
    ],
    [
      'pnpm-lock.yaml',
      'package.json',
      'pnpm install --lockfile-only --no-frozen-lockfile --ignore-scripts',
      'pnpm install',
    ],
    ['yarn.lock', 'package.json', 'yarn install', 'yarn install'],
    ['bun.lock', 'package.json', 'bun install --lockfile-only --ignore-scripts', 'bun install'],
    ['Cargo.lock', 'Cargo.toml', 'cargo update --workspace', 'cargo fetch'],
    ['go.sum', 'go.mod', 'go mod tidy', 'go mod download'],
    ['uv.lock', 'pyproject.toml', 'uv lock', 'uv sync'],
    ['poetry.lock', 'pyproject.toml', 'poetry lock', 'poetry install'],
    ['Pipfile.lock', 'Pipfile', 'pipenv lock', 'pipenv sync'],
    ['Gemfile.lock', 'Gemfile', 'bundle lock', 'bundle install'],
    [
      'composer.lock',
      'composer.json',
      'composer update --minimal-changes --no-install --no-scripts',
      'composer install',
    ],
  ] as const
).map(([lockFile, manifest, regenerate, install]) => ({ lockFile, manifest, regenerate, install }));

function managerOf(lockFile: string): Manager | undefined {
  return MANAGERS.find((manager) => manager.lockFile === posix.basename(lockFile));
}

function isManifest(path: string): boolean {
  const name = posix.basename(path);
  return MANAGERS.some(({ manifest }) => manifest === name) || /^requirements.*\.txt$/.test(name);
}

/** Returns the command that rebuilds a lock file when run in that file's folder, or null for any other file. */
export function regenerateCommand(lockFile: string): string | null {
  return managerOf(lockFile)?.regenerate ?? null;
}

/** Returns what to tell the user after these paths have landed, or null when none of them declares dependencies. */
export function installHint(paths: readonly string[]): string | null {
  const changed = paths.filter((path) => isManifest(path) || managerOf(path));
  if (changed.length === 0) return null;
  const commands = new Set(changed.flatMap((path) => managerOf(path)?.install ?? []));
  const action =
    commands.size > 0 ? `Run ${[...commands].map((command) => `\`${command}\``).join(' and ')}` : 'Install again';
  return `${listSome(changed, 4)} changed. ${action} to bring your dependencies up to date.`;
}
