import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { MAX_MESSAGE_CHARS } from '../../src-shared/message-limits';
import { ProblemError } from '../../src-shared/problem';
import { plural } from '../../src-shared/text';
import { normalize } from '../agents/text';
import { abortable } from '../common/abortable';
import { decodeText } from '../common/decode-text';
import type { Console } from './console';

const PATIENCE_MS = 5000;
/** Node gives each child a socket as its input, and seldom writes to it. Starting the app uses most of this wait. */
const SOCKET_PATIENCE_MS = 1000;
const LEAST_WAIT_MS = 20;
const HOW_TO_WAIT = 'End the command with - to wait for it, or add </dev/null to do without.';

/** Standard input, when that is not a terminal. */
export interface PipedInput {
  kind: 'pipe' | 'socket';
  began: Promise<void>;
  ended: Promise<Buffer>;
}

/** Joins the words of `muster run` and its piped input. A last word of `-` waits for the input without a limit. */
export async function promptOf(
  words: readonly string[],
  input: PipedInput | undefined,
  console: Console,
): Promise<string> {
  const insists = words.at(-1) === '-';
  const typed = (insists ? words.slice(0, -1) : words).join(' ').trim();
  const bytes = input && (await abortable(receive(input, { typed, insists }, console), console.signal));
  const prompt = [typed, bytes && textOf(bytes)].filter(Boolean).join('\n\n');
  if (!prompt) throw new ProblemError('run needs a PROMPT, as words or on standard input. See muster --help.');
  if (prompt.length > MAX_MESSAGE_CHARS) {
    throw new ProblemError(
      `The prompt is over ${plural(MAX_MESSAGE_CHARS, 'character')}. Save it in the project, and name the file in the prompt.`,
    );
  }
  return prompt;
}

/** Waits for the input. Many scripts leave it open and never write to it, so the wait for its start is limited. */
async function receive(
  { kind, began, ended }: PipedInput,
  { typed, insists }: { typed: string; insists: boolean },
  console: Console,
): Promise<Buffer | null> {
  // On a busy computer the time can be up before anything was read, so the event loop reads once more.
  const within = (ms: number, ...events: Promise<unknown>[]): Promise<boolean> =>
    Promise.race([
      Promise.race(events).then(() => true),
      sleep(ms, false, { ref: false }).then(() => setImmediate(false)),
    ]);
  if (!insists && (typed || kind === 'socket')) {
    const isBrief = typed && kind === 'socket';
    const patience = isBrief ? Math.max(LEAST_WAIT_MS, SOCKET_PATIENCE_MS - performance.now()) : PATIENCE_MS;
    if (!(await within(patience, began, ended))) {
      if (isBrief)
        void began.then(() =>
          console.err(`muster: Standard input came too late, and is not in the prompt. ${HOW_TO_WAIT}\n`),
        );
      else
        console.err(
          `muster: Nothing came on standard input in ${PATIENCE_MS / 1000} seconds, so it is not in the prompt. ${HOW_TO_WAIT}\n`,
        );
      return null;
    }
  }
  if (!(await within(PATIENCE_MS, ended))) console.err('Waiting for the end of standard input…\n');
  return ended;
}

function textOf(bytes: Buffer): string {
  const text = normalize(decodeText(bytes));
  if (text.includes('\0')) {
    throw new ProblemError('Standard input is not text. Save it in the project, and name the file in the prompt.');
  }
  // The first line keeps its indent, which has a meaning in a diff or a git status.
  return text.replace(/^\s*\n/, '').trimEnd();
}
