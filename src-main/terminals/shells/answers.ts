/** A message from the driver script. The kind `exit` means that the shell will run nothing more. */
export interface Answer {
  kind: string;
  code: number;
  /** The exit code of a program that failed before the end of a pipe, or 0. */
  failedInPipe?: number;
}

const LONGEST_ANSWER = 256;
/**
 * What a Windows console may put inside an answer: colours, a title, or a line break where the answer meets the edge.
 * After such a break it may go back to the last column, and repeat the character that is there.
 */
const DECORATION = String.raw`\x1b\[\d+;\d{3}H[\w:<-]|\x1b\[(?!\d+;\d{3}H)[0-?]*[@-~]|\x1b\][^\x07]*\x07|[\r\n]`;
const DECORATIONS = new RegExp(DECORATION, 'g');
const NOTHING = '[]';

/** Finds the answers that bear one token in what a terminal prints. */
export class AnswerFinder {
  readonly #opening: string;
  readonly #pattern: RegExp;
  readonly #isDecorated: boolean;

  constructor(token: string, isDecorated: boolean) {
    const between = isDecorated ? DECORATION : NOTHING;
    this.#opening = `<${token}:`;
    this.#isDecorated = isDecorated;
    const opening = isDecorated ? this.#opening.split('').join(`(?:${between})*`) : this.#opening;
    this.#pattern = new RegExp(`${opening}((?:${between}|[\\w:-])+)>`);
  }

  /** Splits the text around its first answer. If it has none, `rest` is what may turn out to be the start of one. */
  split(text: string): { before: string; answer?: Answer; rest: string } {
    const match = this.#pattern.exec(text);
    const fields = match && /^(\w+):(-?\d+)(?::(\d+))?$/.exec(this.#plain(match[1] ?? ''));
    if (match && fields) {
      const answer = { kind: fields[1] ?? '', code: Number(fields[2]), failedInPipe: Number(fields[3] ?? 0) };
      return { before: text.slice(0, match.index), answer, rest: text.slice(match.index + match[0].length) };
    }
    const end = text.slice(-LONGEST_ANSWER);
    const rest = [...end.matchAll(/</g)].map(({ index }) => end.slice(index)).find((each) => this.#mayOpen(each)) ?? '';
    return { before: text.slice(0, text.length - rest.length), rest };
  }

  #mayOpen(text: string): boolean {
    const plain = this.#plain(text);
    // An escape that is left has yet to be finished.
    const [start = ''] = this.#isDecorated ? plain.split('\x1b') : [plain];
    return this.#opening.startsWith(start) || start.startsWith(this.#opening);
  }

  #plain(text: string): string {
    return this.#isDecorated ? text.replaceAll(DECORATIONS, '') : text;
  }
}
