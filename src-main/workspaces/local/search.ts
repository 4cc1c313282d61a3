import { basename, dirname, posix } from 'node:path';
import { plainPath } from '../../common/path-names';
import type { FoundLine, Listing, ListRequest, SearchRequest } from '../file-operations';
import { missing } from '../refusals';
import { statOf } from './disk';
import { isSkillSecret, type Resolved, resolveToRead, type Scope, visibleIn } from './paths';
import { foundPath, ripgrep } from './ripgrep';

const FORMAT = ['--line-number', '--with-filename', '--crlf', '--max-columns=400', '--max-columns-preview'];

export async function listFiles(scope: Scope, { pattern, limit }: ListRequest, signal: AbortSignal): Promise<Listing> {
  const listing = (files: Iterable<string>, ignored: Listing['ignored']): Listing => {
    const paths = [...files].filter(visibleIn(scope)).sort();
    return { paths: paths.slice(0, limit), total: paths.length, ignored };
  };
  const { base, glob } = splitPattern(plainPath(pattern, scope.platform));
  const dir = await resolveToRead(scope, base);
  if (!statOf(dir)?.isDirectory()) return listing([], 'none');

  // A glob overrides ripgrep's ignore rules, so what it matches is checked against a listing without one.
  const [matching, notIgnored] = await Promise.all([
    filesIn(dir, [`--glob=${glob}`], signal),
    filesIn(dir, [], signal),
  ]);
  if (!matching.complete || !notIgnored.complete) return listing(matching.files, 'some');
  const files = matching.files.intersection(notIgnored.files);
  return files.size > 0 || matching.files.size === 0 ? listing(files, 'none') : listing(matching.files, 'all');
}

export async function searchFiles(scope: Scope, request: SearchRequest, signal: AbortSignal): Promise<FoundLine[]> {
  let lines: FoundLine[] = [];
  for (const path of request.paths)
    lines = lines.concat(await search(await resolveToRead(scope, path), request, signal));
  const isVisible = visibleIn(scope);
  const shown = new Set<string>();
  for (const path of new Set(lines.map((line) => line.path)))
    if (isVisible(path) && !(await isSkillSecret(scope, path))) shown.add(path);
  return lines
    .filter(({ path }) => shown.has(path))
    .sort((a, b) => Number(a.path > b.path) - Number(a.path < b.path))
    .slice(0, request.limit);
}

/** Splits off the folders before the first wildcard, so that they get a path's checks and can be ignored folders. */
export function splitPattern(slashed: string): { base: string; glob: string } {
  if (slashed === '.' || slashed === '..') return { base: slashed, glob: '**' };
  if (!slashed.includes('/')) return { base: '.', glob: `**/${slashed}` };
  const cut = slashed.replace(/[*?[{\\].*/s, '').lastIndexOf('/') + 1;
  return { base: slashed.slice(0, cut) || '.', glob: `/${slashed.slice(cut) || '**'}` };
}

async function filesIn(
  dir: Resolved,
  options: readonly string[],
  signal: AbortSignal,
): Promise<{ files: Set<string>; complete: boolean }> {
  const { output, complete } = await ripgrep(dir, ['--files', ...options], [''], signal);
  const printed = output.split('\0').slice(0, -1);
  return { files: new Set(printed.map((path) => foundPath(dir.path, path))), complete };
}

async function search(target: Resolved, request: SearchRequest, signal: AbortSignal): Promise<FoundLine[]> {
  const { pattern, glob, context, limit } = request;
  const stats = statOf(target);
  if (!stats) throw missing(target.path);
  const options = [...FORMAT, `--max-count=${limit}`, `--context=${context}`, `--regexp=${pattern}`];
  const dir = stats.isFile() ? { ...target, real: dirname(target.real), path: posix.dirname(target.path) } : target;
  const filter = glob ? [`--glob=${globIn(dir.path, glob)}`] : [];

  if (stats.isFile()) {
    // ripgrep searches a file that is named, whatever the filter says.
    if (glob && !(await filesIn(dir, ['--max-depth=1', '--no-ignore', ...filter], signal)).files.has(target.path))
      return [];
    const { output } = await ripgrep(dir, options, [basename(target.real)], signal);
    const lines = parse(dir.path, output);
    return output && !lines.length ? [{ path: target.path, number: 0, rest: ': a binary file that matches' }] : lines;
  }

  const lines = parse(dir.path, (await ripgrep(dir, [...options, ...filter], [''], signal)).output);
  if (lines.length > 0 && !glob) return lines;
  const { files, complete } = await filesIn(dir, [], signal);
  // A glob overrides ripgrep's ignore rules, so what it matches is checked against a listing without one.
  if (files.size > 0) return lines.filter(({ path }) => files.has(path) || !complete);
  // Everything in this folder is ignored, but the model asked for the folder by name, so it is searched anyway.
  return parse(dir.path, (await ripgrep(dir, [...options, ...filter, '--no-ignore'], [''], signal)).output);
}

/** Makes a glob relative to the searched folder. Models just as often write it from the top of their own folder. */
function globIn(base: string, glob: string): string {
  const [, not = '', rest = ''] = /^(!?)(.*)$/s.exec(glob) ?? [];
  const start = [`./${base}/`, `${base}/`, './'].find((each) => rest.startsWith(each));
  return start ? `${not}/${rest.slice(start.length)}` : glob;
}

function parse(base: string, output: string): FoundLine[] {
  return [...output.matchAll(/^([^\0\n]+)\0(\d+)([:-])([^\n]*?)\r?\n/gm)].map(([, path = '', number, mark, text]) => ({
    path: foundPath(base, path),
    number: Number(number),
    rest: `${mark}${number}${mark}${text}`,
  }));
}
