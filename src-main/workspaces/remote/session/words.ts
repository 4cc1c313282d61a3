import { shellWord } from '../../../common/shell-word';
import { type GitPath, toBytes } from '../../../worktrees/paths';

/** Shell code with one character for each byte, so that it can name a file whose name is not UTF-8. */
export type Code = string;

export function word(text: string): Code {
  return shellWord(toBytes(text));
}

export function words(texts: readonly string[]): Code {
  return texts.map(word).join(' ');
}

/** Quotes a path from the top of a workspace, in such a way that no program takes it for an option. */
export function pathWord(path: GitPath): Code {
  return shellWord(`./${path}`);
}

/** Quotes a path in which a leading `~` is the home folder on the other machine. */
export function homeWord(path: string): Code {
  return /^~(\/|$)/.test(path) ? `"$HOME"${word(path.slice(1))}` : word(path);
}

/** Quotes code of several lines as one word on one line, for a shell that has a line end in the variable NL. */
export function onOneLine(code: Code): Code {
  return shellWord(code).replaceAll('\n', `'"$NL"'`);
}

/** Returns the command that writes a file. It starts no program, so the bytes are on no command line. */
export function writing(path: string, content: Code): Code {
  return `printf %s ${onOneLine(content)} >${word(path)}`;
}

/** Comments and indentation would be two fifths of what a new session is sent. */
export function withoutComments(script: string): Code {
  return script.replaceAll(/^ *(#.*\n|\n)?/gm, '');
}
