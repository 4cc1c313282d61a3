import { existsSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { Change } from '../../../src-shared/log/runs';
import { editsOf } from '../git/trees';
import { isUnder, parentsOf, statOf, toBytes, toText } from '../paths';
import { isBuilt, isCompiled, isOutputName } from '../snapshots/ignored-kinds';
import type { Store } from '../store/store';
import { walk, type Found } from '../walk';
import type { Doubt } from '../worktrees';
import type { Lease, Checkout } from './checkout';
import { changedSince } from './file-times';

const WEB_SOURCE = /\.([cm]?[jt]sx?|vue|svelte|astro|s?css|less)$/;
const WEB_OUTPUT = /\.([cm]?js|css)$/;
const COMPILED_SOURCE = /\.(rs|go|c|cc|cpp|cxx|h|hpp|m|mm|java|kt|scala|cs|fs|swift|zig|hs|ml|f90|pyx)$/;
/** Other source code is generated from these files. */
const DEFINITION = /\.(proto|thrift|graphql|prisma|y|l|g4|pyx)$/;
const GENERATED_END = /^[._](pb|pb2|grpc|gen|generated)[._]/;
/** These files run as they are, or configure a tool, and so are no input of a build. */
const RUNS_AS_IS =
  /((^|\/)(tests?|__tests__|spec|e2e)\/.*|^(?!(.*\/)?src\/)(.*\/)?scripts\/.*|\.(test|spec|config)|(^|\/)\.[^/]*)\.([cm]?[jt]sx?|py)$/;
/** A folder with one of these holds a build's configuration, which no build command makes again. */
const CONFIGURED = ['CMakeCache.txt', 'build.ninja', 'Makefile'];

interface Source {
  path: string;
  isDeleted: boolean;
}

interface Judged {
  store: Store;
  checkout: Checkout;
  lease: Lease;
  original: string;
}

/** Ignored paths that one build makes, and that are therefore doubted together. */
interface Output {
  name: string;
  paths: string[];
  /** The folder that holds the output's sources. */
  home: string;
  /** Whether the output is a whole build, and not generated code or a file beside its source. */
  isBuild: boolean;
}

/**
 * After a command has passed on a change: the borrowed output that it may have passed with only because that output is
 * older than the change. A build tool that ran has seen to its own output, so the doubt is mostly for what none rebuilt.
 */
export async function doubtfulOutput(judged: Judged, change: Change): Promise<Doubt[]> {
  const { store, checkout, lease, original } = judged;
  const sources = (await editsOf(store, change))
    .map(({ path, to }) => ({ path: toText(path), isDeleted: to === null }))
    .filter(({ path }) => !RUNS_AS_IS.test(path));
  const doubts: Doubt[] = [];
  for (const output of outputsOf(judged)) {
    const mount = lease.borrowed.find(({ target }) =>
      output.paths.some((path) => target === join(checkout.root, path)),
    );
    const own = sources.filter(({ path }) => output.home === '.' || isUnder(path, new Set([output.home])));
    const doubt = own.length > 0 ? await doubtOf(judged, output, mount !== undefined, own) : null;
    // The user built meanwhile, so output from their code was newer than this change.
    const hasMoved = mount && output.isBuild && (await changedSince(mount.source, checkout.alignedStamp));
    if (!doubt && !hasMoved) continue;
    const isConfigured = CONFIGURED.some((name) => existsSync(join(original, output.name, name)));
    const compiled = isConfigured ? (await filesIn(original, output.paths)).filter(isCompiledFile) : null;
    // TypeScript writes no output while its record says that all is there.
    const records = lease.lent.filter(({ path }) => path.endsWith('.tsbuildinfo'));
    const without = [...(compiled?.map(({ path }) => path) ?? output.paths), ...records.map(({ path }) => path)];
    doubts.push({ path: output.name, isUnbuilt: doubt === 'unbuilt', without });
  }
  return doubts;
}

function outputsOf({ lease, original }: Judged): Output[] {
  // What the user has listed in .worktreeinclude is theirs to vouch for.
  const vouched = new Set(lease.provided.flatMap((path) => [...parentsOf(path), path]));
  const outputs = new Map<string, Output>();
  const add = (key: string, output: Omit<Output, 'paths'>, path: string): void => {
    outputs.set(key, { ...output, paths: [...(outputs.get(key)?.paths ?? []), path] });
  };
  for (const lent of lease.lent.filter(({ path }) => !vouched.has(toBytes(path)))) {
    const { path, kind } = lent;
    const isFile = statOf(join(original, path))?.isFile() ?? false;
    // A rule such as `dist/*` ignores what is in a folder, and not the folder itself.
    const folder =
      isBuilt(lent) && !isFile ? path : parentsOf(path).findLast((parent) => isOutputName(posix.basename(parent)));
    if (folder) add(folder, { name: folder, home: posix.dirname(folder), isBuild: true }, path);
    // Objects beside their sources, and the program that they make, are one build.
    else if (isBuilt(lent)) add('', { name: path, home: '.', isBuild: true }, path);
    else if (kind === 'generated') add(path, { name: path, home: '.', isBuild: false }, path);
    else if (isFile) add(path, { name: path, home: posix.dirname(path), isBuild: false }, path);
  }
  return [...outputs.values()];
}

async function doubtOf(
  { checkout, original }: Judged,
  output: Output,
  isMounted: boolean,
  sources: readonly Source[],
): Promise<'unbuilt' | 'left over' | null> {
  const since = statSync(checkout.stamp).mtimeMs;
  const own = await filesIn(checkout.root, output.paths);
  const written = own.filter(({ stats }) => stats.mtimeMs >= since);
  const rewritten = new Set(written.map(({ path }) => path));
  // A folder that is marked as a cache, as Cargo's is, can be huge, and its tool knows what is left over in it.
  const isTagged = existsSync(join(original, output.name, 'CACHEDIR.TAG'));
  const borrowed = isMounted ? (isTagged ? [] : await filesIn(original, output.paths)) : own;
  const old = borrowed.filter(({ path }) => !rewritten.has(path));
  if (!isMounted && keepsReadTimes(checkout) && !old.some(({ stats }) => stats.atimeMs >= since)) return null;

  const isWeb = ({ name }: Found): boolean => WEB_OUTPUT.test(name);
  const isUnbuilt = ({ path, isDeleted }: Source): boolean => {
    const products = borrowed.filter((file) => isProductOf(file, path, output));
    if (products.length > 0 && !isDeleted) return !products.some((product) => rewritten.has(product.path));
    if (products.length > 0) return written.length === 0;
    // A bundle or a program is named after none of its sources, so all that can be told is whether one was written.
    if (!output.isBuild) return false;
    if (WEB_SOURCE.test(path)) return old.some(isWeb) && !written.some(isWeb);
    return COMPILED_SOURCE.test(path) && (isTagged || old.some(isCompiledFile)) && !written.some(isCompiledFile);
  };
  if (sources.some(isUnbuilt)) return 'unbuilt';
  const isLeftOver = ({ path, isDeleted }: Source): boolean =>
    isDeleted && old.some((file) => isProductOf(file, path, output));
  return sources.some(isLeftOver) ? 'left over' : null;
}

/** Whether a file's name comes from a source's, as `cart.js`, `Cart$1.class`, `cart_pb2.py` and a plain copy do. */
function isProductOf({ name, path }: Found, source: string, { isBuild }: Output): boolean {
  const { name: stem, base, dir } = posix.parse(source);
  if (!name.startsWith(stem)) return false;
  const end = name.slice(stem.length);
  const isCode = [WEB_SOURCE, COMPILED_SOURCE, /\.py$/].some((kind) => kind.test(base));
  if (isBuild)
    return name === base || ((isCode || DEFINITION.test(base)) && (/^[.$]/.test(end) || GENERATED_END.test(end)));
  if (GENERATED_END.test(end)) return !isCode;
  return end.startsWith('.') && (DEFINITION.test(base) || (isCode && posix.dirname(path) === (dir || '.')));
}

function isCompiledFile({ name, stats }: Found): boolean {
  return isCompiled(name, stats.mode);
}

async function filesIn(root: string, paths: readonly string[]): Promise<Found[]> {
  const found = await Promise.all(paths.map((path) => Array.fromAsync(walk(root, path))));
  return found.flat().filter(({ stats }) => !stats.isDirectory());
}

/**
 * Whether this disk records that a copy was read, although its original had been read just before. If so, output that
 * was never read needs no second run. APFS and NTFS record only some reads, and fail this.
 */
function keepsReadTimes(checkout: Checkout): boolean {
  const probe = `${checkout.stamp}.read`;
  writeFileSync(probe, 'x');
  const readAt = Math.floor(Date.now() / 1000) - 10;
  utimesSync(probe, readAt, readAt - 10);
  readFileSync(probe);
  return statSync(probe).atimeMs > readAt * 1000;
}
