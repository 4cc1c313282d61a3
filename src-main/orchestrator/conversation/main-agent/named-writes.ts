import { posix } from 'node:path';
import type { FileChange } from '../../../../src-shared/log/runs';
import { plainPath } from '../../../common/path-names';

/** A file that a command's own text says it writes. Paths are relative to the project. */
export interface NamedWrite extends Write {
  /** Whether the write certainly took place. That may depend on the command's exit code. */
  isSure: boolean;
}

interface Write {
  path: string;
  /** `remove` also covers all that lies below the path, and the files that it matches as a pattern. */
  how: 'write' | 'alter' | 'remove';
  /** For a move or a copy, this is the source. The files that were written may lie below `path`. */
  from?: string;
}

const DRIVE = /^[a-z]:/i;
const HERE_DOCUMENT = /<<-?\s*(['"]?)(\w+)\1(.*)\n[^]*?^\s*\2$/gm;
const TOKEN = /&&|\|\||\d?>&\d?|&?>>?|[;&|()\n<]|#.*|(?:[^\s;&|()<>'"\\]|\\[^]|'[^']*'|"(?:[^"\\]|\\[^])*")+/g;
const SEPARATOR = /^(&&|\|\||[;&|()\n])$/;
/** After one of these words, a part of the command may be skipped even though the whole succeeds. */
const BRANCHING = /^(\|\||if|case|for|exit|return)$/;
/** These commands end at once and rarely fail, so whatever follows one of them is assumed to run. */
const PLAIN = /^(cat|cd|chmod|cp|echo|ln|mkdir|mv|printf|rm|sed|tee|touch|git (mv|rm))( |$)|^$/;
const KEYWORD = /^(then|else|do|\{|!|\w+=.*)$/;

/** Removes a word's quotes. Returns null for a word that the shell expands, because its value is unknown. */
function literal(word: string): string | null {
  if (/[$`]|^~/.test(word.replaceAll(/'[^']*'/g, ''))) return null;
  return word.replaceAll(/'([^']*)'|"([^"]*)"|\\([^])/g, '$1$2$3');
}

/** Returns the files that a command writes by a redirection, or passes to a program whose job is to change them. */
export function namedWrites(command: string, dir: string, hasSucceeded = true): NamedWrite[] {
  // A folder with a drive is on Windows. There `C:/dir` and `/c/dir` are both made into `/C:/dir`, which is absolute.
  const rooted = (path: string): string =>
    DRIVE.test(dir) ? plainPath(path, 'win32').replace(DRIVE, (drive) => `/${drive.toUpperCase()}`) : path;
  const top = rooted(dir);
  const writes: NamedWrite[] = [];
  /** These say whether all commands so far were plain, a branch was met, and `&&` guards the rest of the line. */
  const flow = { isPlain: true, hasBranched: false, isGuarded: false };
  let guarded: NamedWrite[] = [];
  const add = (write: Write): void => {
    const named = { ...write, isSure: !flow.hasBranched && (flow.isPlain || hasSucceeded) };
    writes.push(named);
    if (flow.isGuarded) guarded.push(named);
  };
  let folder: string | null = '.';
  let words: string[] = [];
  const resolve = (word: string | undefined): string | null => {
    const given = word === undefined ? null : literal(word);
    const text = given && rooted(given);
    if (text === null || (folder === null && !posix.isAbsolute(text))) return null;
    const path = posix.isAbsolute(text) ? posix.relative(top, text) : posix.join(folder ?? '', text);
    return path.replace(/\/$/, '') || '.';
  };
  const tokens = [...(command.replaceAll(HERE_DOCUMENT, '$3').match(TOKEN) ?? []), ';'];
  for (let at = 0; at < tokens.length; at++) {
    const token = tokens[at] ?? '';
    if (words.length === 0 && !SEPARATOR.test(token) && !flow.isGuarded) {
      // The exit code speaks only for the last line, so it cannot tell whether an earlier guard let its writes through.
      for (const write of guarded) write.isSure = false;
      guarded = [];
    }
    if (/^&?>>?$/.test(token)) {
      const path = resolve(tokens[++at]);
      if (path) add({ path, how: 'write' });
    } else if (token === '<') at++;
    else if (SEPARATOR.test(token)) {
      if (words[0] === 'cd') folder = resolve(words[1]);
      else for (const write of writesOfProgram(words, resolve)) add(write);
      const isPlain = PLAIN.test(words.join(' '));
      flow.isPlain &&= isPlain;
      flow.hasBranched ||= [token, words[0] ?? ''].some((word) => BRANCHING.test(word));
      if (token === '&&') flow.isGuarded ||= !isPlain;
      else if (words.length > 0 && /[;\n]/.test(token)) flow.isGuarded = false;
      words = [];
    } else if (!/^#|>&/.test(token) && (words.length > 0 || !KEYWORD.test(token))) words.push(token);
  }
  return writes.filter(({ path }) => path !== '.' && !/^\.\.(\/|$)/.test(path));
}

function writesOfProgram(words: readonly string[], resolve: (word: string) => string | null): Write[] {
  const [program, ...args] = words[0] === 'git' && /^(mv|rm)$/.test(words[1] ?? '') ? words.slice(1) : words;
  const operands = args.filter((word) => !word.startsWith('-')).map(resolve);
  const paths = operands.filter((path) => path !== null);
  const each = (how: Write['how']): Write[] => paths.map((path) => ({ path, how }));
  switch (program) {
    case 'tee':
    case 'touch':
      return each('write');
    case 'rm':
      return each('remove');
    case 'chmod':
    case 'truncate':
      return each('alter');
    case 'sed':
    case 'perl':
      return args.some((word) => /^-[a-zE]*i|^--in-place/.test(word)) ? each('alter') : [];
    case 'mv':
    case 'cp':
    case 'ln': {
      const to = operands.at(-1);
      if (!to) return [];
      return paths
        .slice(0, -1)
        .flatMap((from): Write[] => [
          { path: to, how: 'write', from },
          { path: posix.join(to, posix.basename(from)), how: 'write', from },
          ...(program === 'mv' ? [{ path: from, how: 'remove' } as const] : []),
        ]);
    }
    default:
      return [];
  }
}

/** Returns the files that changed during a command and that its named writes do not account for. */
export function unaccounted(
  files: readonly FileChange[],
  writes: readonly NamedWrite[],
  older: readonly string[],
): string[] {
  const deleted = new Set(files.filter(({ status }) => status === 'deleted').map(({ path }) => path));
  const wasThere = new Set(older);
  const accountsFor = ({ path, status }: FileChange, write: NamedWrite): boolean => {
    const isAt = path === write.path;
    const isBelow = path.startsWith(`${write.path}/`);
    if (status === 'deleted') return write.how === 'remove' && (isAt || isBelow || posix.matchesGlob(path, write.path));
    const isMoved =
      write.from !== undefined && (isAt || isBelow) && deleted.has(write.from + path.slice(write.path.length));
    // Undo deletes a file that is new to the snapshot, so a file that existed before counts only if it was moved here.
    if (isMoved || wasThere.has(path)) return isMoved;
    return isAt && (write.how === 'write' || (write.how === 'alter' && status === 'modified'));
  };
  return files.filter((file) => !writes.some((write) => accountsFor(file, write))).map(({ path }) => path);
}
