import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import { z } from 'zod';
import { parseJson } from '../../common/parse-json';
import { readIfThere } from '../files';

/**
 * What an ignored file or folder is for. Every kind reaches a worktree, and the kind says how, and how far it is trusted.
 * - `dependency` holds installed packages, which can be linked where they cannot be mounted.
 * - `package` is the build output from which other packages of a workspace import this one.
 * - `output` is any other product of a build, and `generated` is source code that a tool wrote.
 * - `cache` is checked by the tool that keeps it, and `vendored` is other people's code.
 */
export const IGNORED_KINDS = ['dependency', 'package', 'output', 'generated', 'cache', 'vendored', 'other'] as const;
export type IgnoredKind = (typeof IGNORED_KINDS)[number];

const OUTPUT =
  /^((dist|build|cmake-build)([-_].+)?|out|target|bin|obj|esm|cjs|_build|\.(build|next|nuxt|output|svelte-kit))$/;
const GENERATED = /^_*(gen|generated)_*$/;
const CACHE =
  /^(__pycache__|\.?(\w+[-_])?cache|\.(vite|vite-temp|vitest|tmp|turbo|gradle|hypothesis)|\.coverage|.+\.egg-info)$/;
const VENDORED = /^(vendor|third_party|deps|Pods|bower_components|\.(tox|nox|yarn|pnpm-store|pixi|terraform))$/;
const COMPILED_FILE = /\.(o|obj|a|so|dylib|dll|exe|pyd|node|class|jar|wasm|rlib|rmeta)$/;
const ENTRY_POINTS = ['main', 'module', 'types', 'typings', 'exports', 'bin'];

export function isBuilt({ kind }: { kind: IgnoredKind }): boolean {
  return kind === 'output' || kind === 'package';
}

export function isOutputName(name: string): boolean {
  return OUTPUT.test(name);
}

export function isCache(name: string): boolean {
  return CACHE.test(name);
}

/** Whether a file is what a compiler makes. A program often has no extension. */
export function isCompiled(name: string, mode: number): boolean {
  return COMPILED_FILE.test(name) || (!name.includes('.') && (mode & 0o100) !== 0);
}

export async function kindOfFolder(root: string, path: string): Promise<IgnoredKind> {
  const name = posix.basename(path);
  if (name === 'node_modules' || name === '.venv' || existsSync(join(root, path, 'pyvenv.cfg'))) return 'dependency';
  if (await isImportedFrom(root, path)) return path.includes('/') ? 'package' : 'output';
  if (OUTPUT.test(name)) return 'output';
  if (GENERATED.test(name)) return 'generated';
  if (isCache(name)) return 'cache';
  return VENDORED.test(name) || existsSync(join(root, path, 'conda-meta')) ? 'vendored' : 'other';
}

/** Whether the `package.json` beside a folder names it as an entry point. */
async function isImportedFrom(root: string, path: string): Promise<boolean> {
  const { dir, base } = posix.parse(path);
  const manifest = await readIfThere(join(root, dir, 'package.json'));
  if (!manifest || base === 'dist') return manifest !== null;
  const declared = z.record(z.string(), z.unknown()).safeParse(parseJson(manifest.toString())).data;
  const named = JSON.stringify(ENTRY_POINTS.map((key) => declared?.[key]));
  return named.includes(`"${base}/`) || named.includes(`"./${base}/`);
}
