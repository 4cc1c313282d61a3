import { addAbortListener } from 'node:events';
import {
  type Check,
  CHECKS,
  type Checkup,
  describeCheck,
  hasResult,
  kindOf,
  STATE_WORDS,
  tally,
} from '../../src-shared/doctor';
import type { Door } from '../commands/door';
import { logFault } from '../common/diagnostics';
import { type Console, EXIT, printable } from './console';

const SIGNS: Partial<Record<Check['state'], string>> = { passed: '✓', failed: '✗', untried: '–' };
const widest = (texts: string[]): number => Math.max(...texts.map(({ length }) => length));
const STATE_WIDTH = widest(Object.values(STATE_WORDS));
const TITLE_WIDTH = widest(Object.values(CHECKS).map(({ title }) => title));
const LINE_WIDTH = 110;

/** Carries out `muster doctor`. Each result is printed as soon as those before it are. */
export async function doctor(
  door: Door,
  { cwd, json }: { cwd: string; json: boolean },
  console: Console,
): Promise<number> {
  const print = (text: string): void => {
    if (!json) console.out(printable(text));
  };
  let printed: number | undefined;
  let announced = '';
  let awaited = '';
  function show(checkup: Checkup): void {
    if (printed === undefined) print(heading(checkup));
    printed ??= 0;
    for (const check of checkup.checks.slice(printed)) {
      if (!hasResult(check)) break;
      print(rowOf(check));
      printed++;
    }
    // A machine can keep the rest waiting for minutes, so what it is doing is said meanwhile.
    const next = checkup.checks[printed];
    if (!json && next?.state === 'running' && kindOf(next.name) === 'machine' && rowOf(next) !== awaited)
      console.err(printable((awaited = rowOf(next))));
    // The user's own commands may take minutes, so they are named before they start.
    const own = checkup.checks.find(({ name, state }) => name === 'project' && state === 'running');
    if (!own || own.detail === CHECKS.project.about || own.detail === announced) return;
    announced = own.detail;
    console.err(printable(json ? `${announced}\n` : rowOf(own)));
  }

  using _progress = door.subscribe((push) => push.type === 'doctor' && show(push.checkup));
  const running = door.call('doctor.run', { folder: cwd });
  using _stopping = addAbortListener(console.signal, () => void door.call('doctor.stop', {}).catch(logFault));
  const checkup = await running;
  show(checkup);
  print(`\n${tally(checkup.checks)}.\n`);
  if (json) console.out(`${JSON.stringify({ checks: checkup.checks.map(asJson) })}\n`);
  if (checkup.isStopped) return EXIT.interrupted;
  return checkup.checks.every(({ state }) => state === 'passed') ? EXIT.ok : EXIT.failed;
}

function asJson({ name, state, detail, cures = [], output }: Check): { name: string; ok: boolean; detail: string } {
  const said = [state === 'untried' ? `${STATE_WORDS.untried}.` : [], detail, cures].flat().join(' ');
  return { name, ok: state === 'passed', detail: output ? `${said}\n${output}` : said };
}

function heading({ system, project }: Checkup): string {
  const where = project
    ? `Checking this computer, and the project ${project}`
    : 'Checking this computer. This folder is in no project, so none is checked.';
  return `${system}\n${where}\n\n`;
}

function rowOf({ name, state, detail, cures = [], output }: Check): string {
  const start = `${SIGNS[state] ?? '…'} ${STATE_WORDS[state].padEnd(STATE_WIDTH)}  ${describeCheck(name).title.padEnd(TITLE_WIDTH)}  `;
  const room = LINE_WIDTH - start.length;
  const lines = [
    ...wrapped(detail, room),
    ...(output?.split('\n').map((line) => `│ ${line}`) ?? []),
    ...cures.flatMap((cure) => wrapped(cure, room - 2).map((line, index) => `${index ? ' ' : '→'} ${line}`)),
  ];
  return `${start}${lines.join(`\n${' '.repeat(start.length)}`)}\n`;
}

/** Breaks a text between words, but never inside a command in backticks, which the user may want to copy. */
function wrapped(text: string, width: number): string[] {
  const lines: string[] = [];
  for (const [word] of text.matchAll(/(?:`[^`]*`|\S)+/g)) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + word.length < width) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(word);
  }
  return lines;
}
