import { readdirSync, type Dirent } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Environment } from '../../environment';

/** One of the user's caches, as macOS lays it out. */
export interface ToolchainCache {
  /** The sub-folder of the project's cache, which a variable in caches.ts points the tool at. */
  name: string;
  /** Matches the name of a file which shows that a project uses the tool. */
  usedBy: RegExp;
  /** The variable with which the user may have moved it. */
  movedBy?: string;
  /** Its usual places in the user's home. The first that exists counts. */
  places: string[];
  /** What to clone of it, if not all. Credentials lie beside these, as does what the tool can unpack again. */
  parts?: string[];
  /** Settings files, which are linked, so that the sandbox still decides whether they can be read. */
  links?: string[];
}

const NPM = /^(package-lock|npm-shrinkwrap)\.json$/;
const PNPM = /^pnpm-lock\.yaml$/;
const YARN = /^yarn\.lock$/;
const GO = /^go\.(mod|work)$/;
const PYTHON = /^(pyproject\.toml|setup\.py|requirements.*\.txt)$/;

const CACHES: ToolchainCache[] = [
  { name: 'npm', usedBy: NPM, movedBy: 'npm_config_cache', places: ['.npm'], parts: ['_cacache'] },
  { name: 'pnpm-store', usedBy: PNPM, movedBy: 'pnpm_config_store_dir', places: ['Library/pnpm/store'] },
  { name: 'pnpm', usedBy: PNPM, places: ['Library/Caches/pnpm'] },
  { name: 'yarn', usedBy: YARN, movedBy: 'YARN_CACHE_FOLDER', places: ['Library/Caches/Yarn'] },
  { name: 'yarn-global', usedBy: YARN, movedBy: 'YARN_GLOBAL_FOLDER', places: ['.yarn/berry'], parts: ['cache'] },
  { name: 'node', usedBy: /^(pnpm-lock\.yaml|yarn\.lock)$/, places: ['.cache/node'], parts: ['corepack'] },
  { name: 'bun', usedBy: /^bun\.lockb?$/, movedBy: 'BUN_INSTALL_CACHE_DIR', places: ['.bun/install/cache'] },
  { name: 'deno', usedBy: /^deno\.(jsonc?|lock)$/, movedBy: 'DENO_DIR', places: ['Library/Caches/deno'] },
  { name: 'pip', usedBy: PYTHON, movedBy: 'PIP_CACHE_DIR', places: ['Library/Caches/pip'] },
  { name: 'uv', usedBy: /^uv\.lock$/, movedBy: 'UV_CACHE_DIR', places: ['.cache/uv', 'Library/Caches/uv'] },
  { name: 'go-mod', usedBy: GO, movedBy: 'GOMODCACHE', places: ['go/pkg/mod'], parts: ['cache/download'] },
  { name: 'go-build', usedBy: GO, movedBy: 'GOCACHE', places: ['Library/Caches/go-build'] },
  { name: 'maven', usedBy: /^pom\.xml$/, places: ['.m2/repository'] },
  { name: 'nuget', usedBy: /\.(slnx?|[cf]sproj)$/, movedBy: 'NUGET_PACKAGES', places: ['.nuget/packages'] },
  { name: 'coursier', usedBy: /^build\.sbt$/, movedBy: 'COURSIER_CACHE', places: ['Library/Caches/Coursier/v1'] },
  {
    name: 'composer',
    usedBy: /^composer\.json$/,
    movedBy: 'COMPOSER_CACHE_DIR',
    places: ['Library/Caches/composer', '.composer/cache'],
  },
  {
    name: 'cargo',
    usedBy: /^Cargo\.toml$/,
    movedBy: 'CARGO_HOME',
    places: ['.cargo'],
    parts: ['registry/index', 'registry/cache', 'git/db'],
    links: ['config.toml', 'credentials.toml'],
  },
  {
    name: 'gradle',
    usedBy: /^(build|settings)\.gradle(\.kts)?$/,
    movedBy: 'GRADLE_USER_HOME',
    places: ['.gradle'],
    parts: ['caches/modules-2', 'wrapper/dists', 'jdks'],
  },
];

const MOST_FOLDERS = 200;
const NOT_SOURCE = /^(\..*|node_modules|target|build|dist|vendor|venv)$/;

/** Returns the caches of the tools that a project uses, going by the files in its first folders, breadth first. */
export function cachesUsedBy(project: string): ToolchainCache[] {
  const folders = [project];
  const names: string[] = [];
  for (const dir of folders) {
    for (const entry of entriesIn(dir)) {
      if (!entry.isDirectory()) names.push(entry.name);
      else if (folders.length < MOST_FOLDERS && !NOT_SOURCE.test(entry.name)) folders.push(join(dir, entry.name));
    }
  }
  return CACHES.filter(({ usedBy }) => names.some((name) => usedBy.test(name)));
}

/** Returns where the user's own cache may be, the likeliest place first. */
export function placesOf({ movedBy, places }: ToolchainCache, environment: Environment): string[] {
  const moved = movedBy && environment[movedBy];
  return moved ? [moved] : places.map((place) => join(homedir(), place));
}

function entriesIn(dir: string): Dirent[] {
  try {
    return readdirSync(dir, { withFileTypes: true });
  } catch {
    // A folder that cannot be listed shows no tool.
    return [];
  }
}
