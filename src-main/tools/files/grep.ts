import { basename, dirname, posix } from 'node:path';
import { z } from 'zod';
import { missing, statPlace } from '../../workspaces/local/disk';
import { isSkillSecret, type Place, placeToRead, visibleIn } from '../../workspaces/local/paths';
import { foundPath, patternSchema, ripgrep } from '../../workspaces/local/ripgrep';
import { defineTool } from '../tool';

const MAX_LINES = 1000;
const FORMAT = ['--line-number', '--with-filename', '--crlf', '--max-columns=400', '--max-columns-preview'];

const schema = z.object({
  pattern: patternSchema,
  path: z.string().optional().describe('A file or folder'),
  glob: patternSchema.optional().describe('Such as *.ts'),
  context: z.int().min(0).optional().describe('Lines around each match'),
});
type Query = z.infer<typeof schema>;

interface Line {
  path: string;
  number: number;
  /** What follows the path: `:12:text` for a match, and `-12-text` for a line beside one. */
  rest: string;
}

export const grepTool = defineTool({
  name: 'grep',
  description: 'Search files by regular expression; (?i) ignores case. Skips ignored files.',
  concurrent: true,
  schema,
  async run(query, context) {
    const folder = await context.folder();
    const paths = query.path && query.path !== '.' ? [query.path] : (folder.only ?? ['.']);
    let lines: Line[] = [];
    for (const path of paths)
      lines = lines.concat(await search(await placeToRead(folder, path), query, context.signal));
    const isVisible = visibleIn(folder);
    const shown = new Set<string>();
    for (const path of new Set(lines.map((line) => line.path)))
      if (isVisible(path) && !(await isSkillSecret(folder, path))) shown.add(path);
    lines = lines.filter(({ path }) => shown.has(path));
    return { text: lines.length > 0 ? listing(lines, Boolean(query.context)) : 'No matches.' };
  },
});

function listing(lines: readonly Line[], inGroups: boolean): string {
  const shown = lines.toSorted((a, b) => Number(a.path > b.path) - Number(a.path < b.path)).slice(0, MAX_LINES);
  const rows = shown.map(({ path, number, rest }, index) => {
    const above = shown[index - 1];
    const startsGroup = inGroups && above && (above.path !== path || above.number !== number - 1);
    return `${startsGroup ? '--\n' : ''}${path}${rest}`;
  });
  if (lines.length > MAX_LINES) rows.push('[There are more matches. Use a narrower pattern or path.]');
  return rows.join('\n');
}

async function search(place: Place, { pattern, glob, context = 0 }: Query, signal: AbortSignal): Promise<Line[]> {
  const stats = statPlace(place);
  if (!stats) throw missing(place);
  const around = Math.min(context, MAX_LINES);
  const options = [...FORMAT, `--max-count=${MAX_LINES + 1}`, `--context=${around}`, `--regexp=${pattern}`];
  const [dir, base] = stats.isFile() ? [dirname(place.real), posix.dirname(place.path)] : [place.real, place.path];
  const filter = glob ? [`--glob=${globIn(base, glob)}`] : [];
  const list = async (flags: readonly string[]): Promise<{ files: Set<string>; complete: boolean }> => {
    const { output, complete } = await ripgrep(dir, ['--files', ...flags], [''], signal);
    const printed = output.split('\0').slice(0, -1);
    return { files: new Set(printed.map((path) => foundPath(base, path))), complete };
  };

  if (stats.isFile()) {
    // ripgrep searches a file that is named, whatever the filter says.
    if (glob && !(await list(['--max-depth=1', '--no-ignore', ...filter])).files.has(place.path)) return [];
    const { output } = await ripgrep(dir, options, [basename(place.real)], signal);
    const lines = parse(base, output);
    return output && !lines.length ? [{ path: place.path, number: 0, rest: ': a binary file that matches' }] : lines;
  }

  const lines = parse(base, (await ripgrep(dir, [...options, ...filter], [''], signal)).output);
  if (lines.length > 0 && !glob) return lines;
  const { files, complete } = await list([]);
  // A glob overrides ripgrep's ignore rules, so what it matches is checked against a listing without one.
  if (files.size > 0) return lines.filter(({ path }) => files.has(path) || !complete);
  // Everything in this folder is ignored, and it was asked for all the same.
  return parse(base, (await ripgrep(dir, [...options, ...filter, '--no-ignore'], [''], signal)).output);
}

/** Models write a glob from the top of their folder as often as from the folder that they search. */
function globIn(base: string, glob: string): string {
  const [, not = '', rest = ''] = /^(!?)(.*)$/s.exec(glob) ?? [];
  const start = [`./${base}/`, `${base}/`, './'].find((each) => rest.startsWith(each));
  return start ? `${not}/${rest.slice(start.length)}` : glob;
}

function parse(base: string, output: string): Line[] {
  return [...output.matchAll(/^([^\0\n]+)\0(\d+)([:-])([^\n]*?)\r?\n/gm)].map(([, path = '', number, mark, text]) => ({
    path: foundPath(base, path),
    number: Number(number),
    rest: `${mark}${number}${mark}${text}`,
  }));
}
