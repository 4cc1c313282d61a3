import { existsSync, readFileSync } from 'node:fs';
import os from 'node:os';
import { parseEnv } from 'node:util';
import { version } from '../../../package.json';
import { type Check, describeCheck, STATE_WORDS, tally } from '../../../src-shared/doctor';
import { THIS_PLATFORM } from '../../common/platform';

const RELEASE_FILE = '/etc/os-release';

/** Names Muster's version and the real machine's system, with nothing that tells whose machine it is. */
export function describeSystem(): string {
  const { electron, node } = process.versions;
  return `Muster ${version}, ${electron ? `Electron ${electron}` : `Node ${node}`}, ${systemName()}, ${os.arch()}`;
}

function systemName(): string {
  const kernel = `${os.type()} ${os.release()}`;
  if (THIS_PLATFORM === 'win32') return `${os.version()} (${os.release()})`;
  if (THIS_PLATFORM === 'darwin') return `macOS (${kernel})`;
  const name = existsSync(RELEASE_FILE) && parseEnv(readFileSync(RELEASE_FILE, 'utf8')).PRETTY_NAME;
  return name ? `${name}, ${kernel}` : kernel;
}

export function inEachText(check: Check, change: (text: string) => string): Check {
  const { detail, cures, output } = check;
  return { ...check, detail: change(detail), cures: cures?.map(change), output: output && change(output) };
}

/** Writes Markdown that also reads well as plain text. A command's output is indented, so that it stays text. */
export function writeReport(system: string, checks: readonly Check[]): string {
  const lines = checks.flatMap(({ name, state, detail, cures = [], output }) => [
    `- ${describeCheck(name).title}: ${STATE_WORDS[state]}. ${detail}`,
    ...(output ? ['', ...output.split('\n').map((line) => `      ${line}`.trimEnd()), ''] : []),
    ...cures.map((cure) => `  - ${cure}`),
  ]);
  return `${system}\n\n${tally(checks)}.\n\n${lines.join('\n').trimEnd()}\n`;
}
