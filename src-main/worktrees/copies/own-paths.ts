import type { Platform } from '../../common/platform';
import { toBytes } from '../paths';

/** A folder of the user's, and the folder that stands for it in a worktree. */
export interface Move {
  from: string;
  to: string;
}

/** Returns a file's content with its paths leading into the worktree, or the same buffer if it has none to change. */
export type Rewrite = (content: Buffer) => Buffer;

/** A path must be neither the end of a longer one, nor the start of a longer name. */
const [STARTS, ENDS] = [String.raw`(?<!/[\w.-]+)`, String.raw`(?=[\\/'"\s:;,)]|$)`];

/** Each way in which Windows' tools write a path: as it is, in a string literal, with slashes, and as Git Bash does. */
const WINDOWS_SPELLINGS: ((path: string) => string)[] = [
  (path) => path.replaceAll('/', '\\'),
  (path) => path.replaceAll(/[\\/]/g, '\\\\'),
  (path) => path.replaceAll('\\', '/'),
  (path) => path.replaceAll('\\', '/').replace(/^(\w):/, (_, drive: string) => `/${drive.toLowerCase()}`),
];

/** Returns the moves as they may stand in a file, with one character for each byte. */
function spelt(platform: Platform, moves: readonly Move[]): Move[] {
  const spellings = platform === 'win32' ? WINDOWS_SPELLINGS : [(path: string) => path];
  const all = moves.flatMap(({ from, to }) => spellings.map((spell) => ({ from: spell(from), to: spell(to) })));
  // Python before 3.13 writes .pth files in the system's code page, of which this covers the western one.
  const western = platform === 'win32' ? all.filter(({ from, to }) => !/[\u0100-\uFFFF]/.test(from + to)) : [];
  return [...all.map(({ from, to }) => ({ from: toBytes(from), to: toBytes(to) })), ...western];
}

/** Makes the function that points a text file, or a Windows launcher, at the worktree. The first move that fits counts. */
export function pathRewriter(platform: Platform, moves: readonly Move[]): Rewrite {
  const all = spelt(platform, moves);
  const flags = platform === 'win32' ? 'gi' : 'g';
  // Git Bash's spelling also ends those of WSL and Cygwin, so on Windows anything may come before a path.
  const choices = all.map(({ from }) => `(${RegExp.escape(from)})`).join('|');
  const path = new RegExp(`${platform === 'win32' ? '' : STARTS}(?:${choices})${ENDS}`, flags);
  const moved = (text: string): string =>
    text.replaceAll(path, (_, ...groups: unknown[]) => all[groups.findIndex((group) => group !== undefined)]?.to ?? '');
  const uvPython = new RegExp(String.raw`(?:${choices})[^\0\n]{0,200}?\\(?<name>pythonw?\.exe)`, 'i');

  return (content) => {
    if (platform !== 'win32' && !all.some(({ from }) => content.includes(from, 'latin1'))) return content;
    const text = content.toString('latin1');
    const isProgram = platform === 'win32' && text.startsWith('MZ');
    const own = content.includes(0) ? (isProgram ? movedLauncher(text, moved, uvPython) : text) : moved(text);
    return own === text ? content : Buffer.from(own, 'latin1');
  };
}

/**
 * pip's launcher is a program, a `#!` line and a zip. It finds the line from the zip's end, so the line may grow. A uv
 * launcher holds the bare path, in a resource or before its length, so there the new path must be just as long.
 */
function movedLauncher(text: string, moved: (text: string) => string, uvPython: RegExp): string {
  if (/UV(UV|SC|PY)$|U\0V\0_\0P\0Y\0T\0H\0O\0N\0_\0P\0A\0T\0H/.test(text)) {
    const found = uvPython.exec(text);
    const name = found?.groups?.name;
    if (!found || !name) return text;
    // The launcher looks for a relative path in its own folder, which is where the environment's Python is.
    const room = found[0].length - name.length;
    const relative = '.\\'.repeat(Math.floor(room / 2)) + '\\'.repeat(room % 2) + name;
    // The script in the launcher's zip names Python too, and has a checksum. It begins with `#!`, and is left alone.
    const bare = new RegExp(`(?<!#!"?)${RegExp.escape(found[0])}`, 'g');
    return text.replaceAll(bare, () => relative);
  }
  return text.replace(/#!"?([^\0\r\n"]+?\.exe)"?(?=[^\0\r\n]*[\r\n]+PK\p{Cc}{2})/iu, (line, python: string) =>
    moved(python) === python ? line : `#!"${moved(python)}"`,
  );
}
