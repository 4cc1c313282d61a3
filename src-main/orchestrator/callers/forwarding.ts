import { existsSync, mkdirSync, readdirSync, readFileSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { z } from 'zod';
import { codeOf, FIXES, ProblemError, problemOf } from '../../../src-shared/problem';
import { logFault } from '../../common/diagnostics';
import { writeWhole } from '../../common/write-whole';
import { newId } from '../../storage/ids';
import type { Conversation } from '../conversation/conversation';
import type { Journal } from '../conversation/journal';
import { callerOf, callerPaths } from './presence';

const CHECK_MS = 100;
/** A process that has not taken a command by then is suspended or hung. */
const TAKEN_WITHIN_MS = 30_000;
const ASKED = '.asked';
const ANSWERED = '.answered';

const askedSchema = z.object({ name: z.string(), request: z.unknown() });
const answeredSchema = z.object({
  problem: z.object({ message: z.string(), fix: z.enum(FIXES).optional() }).nullable(),
});

/** The conversations whose caller is connected to this engine. */
const here = new WeakSet<Journal>();

/**
 * Has the process of `muster mcp` carry out a command of the door, since a caller's runs are at work there. Resolves to
 * false, with nothing done, if no other process has a caller for the conversation.
 */
export async function forward(conversation: Conversation, name: string, request: unknown): Promise<boolean> {
  const { journal } = conversation;
  conversation.refresh();
  if (here.has(journal) || conversation.held || callerOf(journal) === null) return false;
  const { requests } = callerPaths(journal);
  const stem = join(requests, newId());
  mkdirSync(requests, { recursive: true });
  writeWhole(stem + ASKED, JSON.stringify({ name, request }), { fsync: false });
  const patience = AbortSignal.timeout(TAKEN_WITHIN_MS);
  for (let isPresent = true; !existsSync(stem + ANSWERED); isPresent = callerOf(journal) !== null) {
    if (isPresent && patience.aborted && claim(stem + ASKED) !== null)
      throw new ProblemError(
        'Nothing was done, because `muster mcp` does not answer. Wake or close its client, and try again.',
      );
    if (isPresent) await delay(CHECK_MS / 2);
    else if (claim(stem + ASKED) !== null) return false;
    else throw new ProblemError('The MCP client closed while that was under way. Check what became of it.');
  }
  const { problem } = answeredSchema.parse(JSON.parse(claim(stem + ANSWERED) ?? ''));
  conversation.refresh();
  if (problem) throw new ProblemError(problem.message, problem.fix);
  return true;
}

/** Carries out the commands that other processes forward, until the result is disposed of. */
export function takeForwarded(journal: Journal, run: (name: string, request: unknown) => Promise<unknown>): Disposable {
  const { requests } = callerPaths(journal);
  const answer = async (stem: string): Promise<void> => {
    const text = claim(stem + ASKED);
    if (text === null) return;
    const { name, request } = askedSchema.parse(JSON.parse(text));
    const problem = await run(name, request).then(() => null, problemOf);
    writeWhole(stem + ANSWERED, JSON.stringify({ problem }), { fsync: false });
  };
  const check = (): void => {
    const asked = existsSync(requests) ? readdirSync(requests).filter((name) => name.endsWith(ASKED)) : [];
    for (const name of asked) answer(join(requests, name.slice(0, -ASKED.length))).catch(logFault);
  };
  here.add(journal);
  return setInterval(() => void Promise.try(check).catch(logFault), CHECK_MS).unref();
}

/** Reads and removes a file. Returns null if the other process has taken it first. */
function claim(path: string): string | null {
  try {
    const text = readFileSync(path, 'utf8');
    unlinkSync(path);
    return text;
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return null;
    throw error;
  }
}
