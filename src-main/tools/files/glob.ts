import { posix } from 'node:path';
import { z } from 'zod';
import { plural } from '../../../src-shared/text';
import { statPlace } from '../../workspaces/local/disk';
import { type Place, placeToRead, visibleIn } from '../../workspaces/local/paths';
import { foundPath, patternSchema, ripgrep } from '../../workspaces/local/ripgrep';
import type { RunFolder } from '../run-folder';
import { defineTool } from '../tool';

const MAX_FILES = 2000;

export const globTool = defineTool({
  name: 'glob',
  description: 'List files by pattern, such as src/**/*.{ts,tsx}. With no slash it matches at any depth.',
  concurrent: true,
  schema: z.object({ pattern: patternSchema }),
  async run({ pattern }, context) {
    const folder = await context.folder();
    if (folder.only) return { text: listing(matchSealed(folder.only, pattern), pattern) };
    const { files, note } = await find(folder, pattern, context.signal);
    return { text: listing(files.filter(visibleIn(folder)), pattern) + note };
  },
});

function matchSealed(only: readonly string[], pattern: string): string[] {
  return only.filter((file) => {
    const path = posix.normalize(file);
    return posix.matchesGlob(pattern.includes('/') ? path : posix.basename(path), posix.normalize(pattern));
  });
}

/** The folders before the first wildcard are a path, so they get a path's checks and reach ignored folders. */
function splitPattern(pattern: string): { base: string; glob: string } {
  const slashed = process.platform === 'win32' ? pattern.replaceAll('\\', '/') : pattern;
  if (slashed === '.' || slashed === '..') return { base: slashed, glob: '**' };
  if (!slashed.includes('/')) return { base: '.', glob: `**/${slashed}` };
  const cut = slashed.replace(/[*?[{\\].*/s, '').lastIndexOf('/') + 1;
  return { base: slashed.slice(0, cut) || '.', glob: `/${slashed.slice(cut) || '**'}` };
}

async function find(
  folder: RunFolder,
  pattern: string,
  signal: AbortSignal,
): Promise<{ files: string[]; note: string }> {
  const { base, glob } = splitPattern(pattern);
  const place = await placeToRead(folder, base);
  if (!statPlace(place)?.isDirectory()) return { files: [], note: '' };

  // A glob overrides ripgrep's ignore rules, so what it matches is checked against a listing without one.
  const [matching, visible] = await Promise.all([list(place, [`--glob=${glob}`], signal), list(place, [], signal)]);
  if (!matching.complete || !visible.complete) {
    return { files: matching.files, note: '\n[This folder has very many files, so ignored ones may be listed.]' };
  }
  const notIgnored = new Set(visible.files);
  const files = matching.files.filter((file) => notIgnored.has(file));
  if (files.length > 0 || matching.files.length === 0) return { files, note: '' };
  return { files: matching.files, note: '\n[Only ignored files match.]' };
}

async function list(
  place: Place,
  options: string[],
  signal: AbortSignal,
): Promise<{ files: string[]; complete: boolean }> {
  const { output, complete } = await ripgrep(place.real, ['--files', ...options], [''], signal);
  const printed = output.split('\0').slice(0, -1);
  return { files: printed.map((path) => foundPath(place.path, path)), complete };
}

function listing(files: readonly string[], pattern: string): string {
  if (files.length === 0) return `No files match ${pattern}.`;
  const shown = files.toSorted().slice(0, MAX_FILES).join('\n');
  const left = files.length - MAX_FILES;
  return left > 0 ? `${shown}\n[${plural(left, 'more file')}. Use a narrower pattern.]` : shown;
}
