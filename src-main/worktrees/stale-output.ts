import { existsSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { Change } from '../../src-shared/runs';
import { changedSince } from './file-times';
import { isCompiled } from './ignored-kinds';
import { isUnder, parentsOf, statOf, toBytes, toText } from './paths';
import type { Lease, Slot } from './slot';
import type { Store } from './store';
import { editsOf } from './trees';
import { walk, type Found } from './walk';
import type { Doubt } from './worktrees';

const WEB_SOURCE = /\.([cm]?[jt]sx?|vue|svelte|astro|s?css|less)$/;
const WEB_OUTPUT = /\.([cm]?js|css)$/;
const COMPILED_SOURCE = /\.(rs|go|c|cc|cpp|cxx|h|hpp|m|mm|java|kt|scala|cs|fs|swift|zig|hs|ml|f90|pyx)$/;
/** What other source code is generated from. */
const DEFINITION = /\.(proto|thrift|graphql|prisma|y|l|g4|pyx)$/;
/** These run as they are, or steer a tool, and are no input of a build. */
const RUNS_AS_IS =
  /((^|\/)(tests?|__tests__|spec|e2e|scripts)\/.*|\.(test|spec|config)|(^|\/)\.[^/]*)\.([cm]?[jt]sx?|py)$/;

interface Source {
  path: string;
  isDeleted: boolean;
}

interface Place {
  store: Store;
  slot: Slot;
  lease: Lease;
  original: string;
}

/**
 * After a command has passed on a change: the borrowed output that it may have passed with only because that output is
 * older than the change. A build tool that ran has seen to its own output, so the doubt is mostly for what none rebuilt.
 */
export async function doubtfulOutput(place: Place, change: Change): Promise<Doubt[]> {
  const { store, slot, lease } = place;
  const sources = (await editsOf(store, change))
    .map(({ path, to }) => ({ path: toText(path), isDeleted: to === null }))
    .filter(({ path }) => !RUNS_AS_IS.test(path));
  // What the user has listed in .worktreeinclude is theirs to vouch for.
  const vouched = new Set(lease.provided.flatMap((path) => [...parentsOf(path), path]));
  const doubts: Doubt[] = [];
  for (const lent of lease.lent.filter(({ path }) => !vouched.has(toBytes(path)))) {
    const mount = lease.borrowed.find(({ target }) => target === join(slot.root, lent.path));
    const doubt = await doubtOf(place, lent, mount !== undefined, sources);
    // The user built meanwhile, so output from their code was newer than this change.
    const hasMoved = mount && isBuilt(lent) && (await changedSince(mount.source, slot.alignedStamp));
    if (doubt ?? hasMoved) doubts.push({ path: lent.path, isUnbuilt: doubt === 'unbuilt' });
  }
  return doubts;
}

export function isBuilt({ kind }: Lease['lent'][number]): boolean {
  return kind === 'output' || kind === 'package';
}

async function doubtOf(
  { slot, original }: Place,
  lent: Lease['lent'][number],
  isMounted: boolean,
  changed: readonly Source[],
): Promise<'unbuilt' | 'left over' | null> {
  const isFile = statOf(join(original, lent.path))?.isFile() ?? false;
  if (!isBuilt(lent) && lent.kind !== 'generated' && !isFile) return null;
  const home = posix.dirname(lent.path);
  const sources = changed.filter(({ path }) => {
    if (lent.kind === 'generated') return DEFINITION.test(path);
    const isCode = [WEB_SOURCE, COMPILED_SOURCE, DEFINITION, /\.py$/].some((kind) => kind.test(path));
    if (!isBuilt(lent)) return isCode && posix.dirname(path) === home;
    return isCode && (home === '.' || isUnder(path, new Set([home])));
  });
  if (sources.length === 0) return null;

  const since = statSync(slot.stamp).mtimeMs;
  const own = await filesIn(slot.root, lent.path);
  const written = new Set(own.filter(({ stats }) => stats.mtimeMs >= since).map(({ path }) => path));
  // A folder that is marked as a cache, as Cargo's is, can be huge, and its tool knows what is left over in it.
  const isTagged = existsSync(join(original, lent.path, 'CACHEDIR.TAG'));
  const borrowed = isMounted ? (isTagged ? [] : await filesIn(original, lent.path)) : own;
  const old = borrowed.filter(({ path }) => !written.has(path));
  if (!isMounted && keepsReadTimes(slot) && !old.some(({ stats }) => stats.atimeMs >= since)) return null;

  const isUnbuilt = ({ path, isDeleted }: Source): boolean => {
    const products = borrowed.filter(({ name }) => isProductOf(name, path));
    if (products.length > 0 && !isDeleted) return !products.some((product) => written.has(product.path));
    if (written.size > 0) return false;
    if (products.length > 0) return true;
    // A bundle or a program is named after none of its sources.
    if (!isBuilt(lent)) return false;
    if (WEB_SOURCE.test(path)) return old.some(({ name }) => WEB_OUTPUT.test(name));
    return COMPILED_SOURCE.test(path) && (isTagged || old.some(({ name, stats }) => isCompiled(name, stats.mode)));
  };
  if (sources.some(isUnbuilt)) return 'unbuilt';
  const isLeftOver = ({ path, isDeleted }: Source): boolean =>
    isDeleted && old.some(({ name }) => isProductOf(name, path));
  return sources.some(isLeftOver) ? 'left over' : null;
}

/** Whether an output's name comes from a source's, as `cart.js`, `Cart$1.class` and `cart_pb2.py` do. */
function isProductOf(name: string, source: string): boolean {
  const stem = posix.parse(source).name;
  return name.startsWith(stem) && /^([.$]|_pb|_grpc)/.test(name.slice(stem.length));
}

async function filesIn(root: string, path: string): Promise<Found[]> {
  return (await Array.fromAsync(walk(root, path))).filter(({ stats }) => !stats.isDirectory());
}

/** Whether this disk records that a file was read. If so, output that was never read needs no second run. */
function keepsReadTimes(slot: Slot): boolean {
  const probe = `${slot.stamp}.read`;
  writeFileSync(probe, 'x');
  utimesSync(probe, 0, 0);
  readFileSync(probe);
  return statSync(probe).atimeMs > 0;
}
