import { stripVTControlCharacters } from 'node:util';
import type { RequestError } from '@agentclientprotocol/sdk/unstable';
import { ProblemError } from '../../../../src-shared/problem';
import { installCommandOf } from '../../../../src-shared/settings/outside-agents';
import { oneLine, plural } from '../../../../src-shared/text';
import type { OutsideAgent } from '../../../models/outside/outside-agent';

/** The protocol's code for "authentication required". */
const AUTH_REQUIRED = -32_000;
const LONGEST_QUOTE = 600;

export class NotSignedIn extends ProblemError {}

/** The agent is alive, and has answered a request with an error. */
export class Refusal extends ProblemError {}

function checkProgram({ id, known }: OutsideAgent): string {
  const check = `providers.${id} in the settings`;
  return known
    ? `Update it with \`${installCommandOf(known)}\`, or check ${check}.`
    : `Check that ${check} starts a program that speaks the Agent Client Protocol.`;
}

function lastWords(printed: string): string {
  const words = oneLine(stripVTControlCharacters(printed).slice(-LONGEST_QUOTE), LONGEST_QUOTE);
  return words ? ` It last printed: “${words}”` : '';
}

export function refusalOf(agent: OutsideAgent, { code, message, data }: RequestError): ProblemError {
  const detail = data === undefined || data === null ? '' : ` (${JSON.stringify(data)})`;
  return code === AUTH_REQUIRED
    ? notSignedIn(agent, oneLine(message + detail, LONGEST_QUOTE))
    : failed(agent, message + detail);
}

/** Agents pass on their provider's errors in no common form, so the cure must cover the usual ones. */
export function failed({ name }: OutsideAgent, words: string): Refusal {
  return new Refusal(
    `${name} failed: “${oneLine(words, LONGEST_QUOTE)}” Try again. If it fails again, check its sign-in and its quota in your own terminal.`,
  );
}

export function notSignedIn({ name, known }: OutsideAgent, words = ''): NotSignedIn {
  const said = words ? ` It said: “${words}”` : '';
  const cure = known ? `Run \`${known.signIn}\` in your own terminal` : 'Sign in to it in your own terminal';
  return new NotSignedIn(`${name} is not signed in. ${cure}, then try again.${said}`, 'models');
}

export function otherVersion(agent: OutsideAgent, theirs: number, ours: number): ProblemError {
  const cure = theirs > ours ? 'Update Muster, or install an older release of it.' : checkProgram(agent);
  return new ProblemError(
    `${agent.name} speaks version ${theirs} of the Agent Client Protocol, and Muster speaks version ${ours}. ${cure}`,
    'models',
  );
}

export function malformed(agent: OutsideAgent, method: string, issues: string): ProblemError {
  return new ProblemError(
    `${agent.name} gave an answer to ${method} that cannot be read (${oneLine(issues, 200)}). ${checkProgram(agent)}`,
    'models',
  );
}

export function silentAtStart(agent: OutsideAgent, seconds: number, printed: string): ProblemError {
  return new ProblemError(
    `${agent.name} did not get ready within ${plural(seconds, 'second')}. ${checkProgram(agent)}${lastWords(printed)}`,
    'models',
  );
}

export function silent({ name, id }: OutsideAgent, seconds: number, printed: string): ProblemError {
  return new ProblemError(
    `${name} said nothing for ${plural(seconds, 'second')}, so it was ended. Try again, or raise providers.${id}.silenceSeconds in the settings.${lastWords(printed)}`,
  );
}

export function flooded(agent: OutsideAgent, what: string): ProblemError {
  return new ProblemError(`${agent.name} flooded Muster with ${what}, so it was ended. ${checkProgram(agent)}`);
}

/** `code` is undefined for a program that closed its output and lived on. */
export function died(
  agent: OutsideAgent,
  code: number | null | undefined,
  hadBegun: boolean,
  printed: string,
): ProblemError {
  const isKilled = code === null || (code ?? 0) > 128;
  const how = code === undefined ? 'closed its output' : isKilled ? 'was killed' : `exited with code ${code}`;
  const cure = isKilled
    ? `If memory ran out, lower providers.${agent.id}.maxConcurrent in the settings. Then try again.`
    : hadBegun
      ? 'Try again, and it goes on from where it was.'
      : checkProgram(agent);
  const when = hadBegun ? 'in the middle of its work' : 'as it started';
  return new ProblemError(
    `${agent.name} ${how} ${when}. ${cure}${lastWords(printed)}`,
    hadBegun ? undefined : 'models',
  );
}
