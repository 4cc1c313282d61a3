import { basename, dirname, posix } from 'node:path';
import { z } from 'zod';
import { missing, statPlace } from './files/disk';
import { type Place, placeToRead, visibleIn } from './files/paths';
import { foundPath, patternSchema, ripgrep } from './files/ripgrep';
import { defineTool } from './tool';

const MAX_MATCHES = 1000;
const FORMAT = ['--line-number', '--with-filename', '--crlf', '--max-columns=400', '--max-columns-preview'];

interface Match {
  path: string;
  /** The line's number, a colon, and the line. */
  line: string;
}

export const grepTool = defineTool({
  name: 'grep',
  description: 'Search files with a regular expression; (?i) ignores case. Gives path:line:text. Skips ignored files.',
  concurrent: true,
  schema: z.object({ pattern: patternSchema, path: z.string().optional().describe('A file or folder') }),
  async run({ pattern, path }, context) {
    const folder = await context.folder();
    const paths = path && path !== '.' ? [path] : (folder.only ?? ['.']);
    let matches: Match[] = [];
    for (const each of paths) {
      matches = matches.concat(await search(await placeToRead(folder, each), pattern, context.signal));
    }
    const isVisible = visibleIn(folder);
    matches = matches.filter((match) => isVisible(match.path));
    if (matches.length === 0) return { text: 'No matches.' };

    const lines = matches
      .sort((a, b) => Number(a.path > b.path) - Number(a.path < b.path))
      .slice(0, MAX_MATCHES)
      .map((match) => `${match.path}:${match.line}`);
    if (matches.length > MAX_MATCHES) lines.push('[There are more matches. Use a narrower pattern or path.]');
    return { text: lines.join('\n') };
  },
});

async function search(place: Place, pattern: string, signal: AbortSignal): Promise<Match[]> {
  const stats = statPlace(place);
  if (!stats) throw missing(place);
  const options = [...FORMAT, `--max-count=${MAX_MATCHES + 1}`, `--regexp=${pattern}`];
  if (stats.isFile()) {
    const { output } = await ripgrep(dirname(place.real), options, [basename(place.real)], signal);
    const matches = parse(posix.dirname(place.path), output);
    return output && matches.length === 0 ? [{ path: place.path, line: ' a binary file that matches' }] : matches;
  }

  const { output } = await ripgrep(place.real, options, [''], signal);
  if (output || (await ripgrep(place.real, ['--files'], [''], signal)).output) return parse(place.path, output);
  // Everything in this folder is ignored, and it was asked for all the same.
  return parse(place.path, (await ripgrep(place.real, [...options, '--no-ignore'], [''], signal)).output);
}

function parse(base: string, output: string): Match[] {
  return [...output.matchAll(/^([^\0\n]+)\0(\d+:[^\n]*?)\r?\n/gm)].map(([, path = '', line = '']) => ({
    path: foundPath(base, path),
    line,
  }));
}
