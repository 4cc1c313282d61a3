import { stripVTControlCharacters } from 'node:util';
import type { RequestError } from '@agentclientprotocol/sdk/unstable';
import { ProblemError } from '../../../../src-shared/problem';
import { installCommandOf } from '../../../../src-shared/settings/outside-agents';
import { oneLine, plural } from '../../../../src-shared/text';
import type { OutsideAgent } from '../../../models/outside/outside-agent';
import type { Elsewhere } from './elsewhere';

/** The protocol's code for "authentication required". */
const AUTH_REQUIRED = -32_000;
const LONGEST_QUOTE = 600;

/** An agent with the machine that it runs on, on which its cures depend. */
export interface PlacedAgent extends OutsideAgent {
  elsewhere?: Elsewhere | undefined;
}

export class NotSignedIn extends ProblemError {}

/** The agent is alive, and has answered a request with an error. */
export class Refusal extends ProblemError {}

function titleOf({ name, elsewhere }: PlacedAgent): string {
  return elsewhere ? `${name} on ${elsewhere.machine}` : name;
}

function checkProgram({ id, known, elsewhere }: PlacedAgent): string {
  const where = !elsewhere ? '' : elsewhere.isPod ? " in the machine's image" : ' there';
  const check = `providers.${id} in the settings`;
  return known
    ? `Update it${where} with \`${installCommandOf(known)}\`, or check ${check}.`
    : `Check that ${check} starts a program that speaks the Agent Client Protocol.`;
}

function lastWords(printed: string): string {
  const words = oneLine(stripVTControlCharacters(printed).slice(-LONGEST_QUOTE), LONGEST_QUOTE);
  return words ? ` It last printed: “${words}”` : '';
}

export function refusalOf(agent: PlacedAgent, { code, message, data }: RequestError): ProblemError {
  const detail = data === undefined || data === null ? '' : ` (${JSON.stringify(data)})`;
  return code === AUTH_REQUIRED
    ? notSignedIn(agent, oneLine(message + detail, LONGEST_QUOTE))
    : failed(agent, message + detail);
}

/** Agents pass on their provider's errors in no common form, so the cure must cover the usual ones. */
export function failed(agent: PlacedAgent, words: string): Refusal {
  const where = agent.elsewhere ? 'there' : 'in your own terminal';
  return new Refusal(
    `${titleOf(agent)} failed: “${oneLine(words, LONGEST_QUOTE)}” Try again. If it fails again, check its sign-in and its quota ${where}.`,
  );
}

export function notSignedIn(agent: PlacedAgent, words = ''): NotSignedIn {
  const said = words ? ` It said: “${words}”` : '';
  const message = `${titleOf(agent)} is not signed in. ${howToSignIn(agent)}, then try again.${said}`;
  return new NotSignedIn(message, agent.elsewhere ? 'machines' : 'models');
}

function howToSignIn({ known, elsewhere }: PlacedAgent): string {
  if (elsewhere?.isPod) return `Give it a key from a Secret, in machines.${elsewhere.machine}.pod in the settings`;
  const where = elsewhere ? `in a terminal on ${elsewhere.machine}` : 'in your own terminal';
  return known ? `Run \`${known.signIn}\` ${where}` : `Sign in to it ${where}`;
}

export function otherVersion(agent: PlacedAgent, theirs: number, ours: number): ProblemError {
  const cure = theirs > ours ? 'Update Muster, or install an older release of it.' : checkProgram(agent);
  return new ProblemError(
    `${titleOf(agent)} speaks version ${theirs} of the Agent Client Protocol, and Muster speaks version ${ours}. ${cure}`,
    'models',
  );
}

export function malformed(agent: PlacedAgent, method: string, issues: string): ProblemError {
  return new ProblemError(
    `${titleOf(agent)} gave an answer to ${method} that cannot be read (${oneLine(issues, 200)}). ${checkProgram(agent)}`,
    'models',
  );
}

export function silentAtStart(agent: PlacedAgent, seconds: number, printed: string): ProblemError {
  return new ProblemError(
    `${titleOf(agent)} did not get ready within ${plural(seconds, 'second')}. ${checkProgram(agent)}${lastWords(printed)}`,
    'models',
  );
}

export function silent(agent: PlacedAgent, seconds: number, printed: string): ProblemError {
  return new ProblemError(
    `${titleOf(agent)} said nothing for ${plural(seconds, 'second')}, so it was ended. Try again, or raise providers.${agent.id}.silenceSeconds in the settings.${lastWords(printed)}`,
  );
}

export function flooded(agent: PlacedAgent, what: string): ProblemError {
  return new ProblemError(`${titleOf(agent)} flooded Muster with ${what}, so it was ended. ${checkProgram(agent)}`);
}

/** `code` is undefined for a program that closed its output and lived on. */
export function died(
  agent: PlacedAgent,
  code: number | null | undefined,
  hadBegun: boolean,
  printed: string,
): ProblemError {
  const isKilled = code === null || (code ?? 0) > 128;
  const how = code === undefined ? 'closed its output' : isKilled ? 'was killed' : `exited with code ${code}`;
  const { id, elsewhere } = agent;
  const forMemory = elsewhere?.isPod
    ? `raise the limit in machines.${elsewhere.machine}.pod`
    : `lower ${elsewhere ? `machines.${elsewhere.machine}` : `providers.${id}`}.maxConcurrent`;
  const cure = isKilled
    ? `If memory ran out, ${forMemory} in the settings. Then try again.`
    : hadBegun
      ? 'Try again, and it goes on from where it was.'
      : checkProgram(agent);
  const when = hadBegun ? 'in the middle of its work' : 'as it started';
  return new ProblemError(
    `${titleOf(agent)} ${how} ${when}. ${cure}${lastWords(printed)}`,
    hadBegun ? undefined : 'models',
  );
}
