import { isDeepStrictEqual } from 'node:util';
import type { Turn } from './ask.ts';
import type { Task } from './tasks.ts';

export interface Score {
  task: string;
  /** Whether delegation was on. */
  delegation: boolean;
  shouldDelegate: boolean;
  subagents: number;
  /** What is wrong with the result, or null for a success. */
  fault: string | null;
  seconds: number;
  /** The most tokens that the main agent's context held. */
  mainTokens: number;
  /** The input and output tokens of all agents. */
  allTokens: number;
}

/** Normalises an answer, so that letter case, Markdown's marks, spaces and a final full stop do not count. */
function plain(text: string): string {
  return text.toLowerCase().replaceAll(/[*`"\s]|\.\W*$/g, '');
}

function isSame(path: string, actual: string | undefined, wanted: string | undefined): boolean {
  if (actual === undefined || wanted === undefined) return false;
  if (!path.endsWith('.json')) return actual.replaceAll('\r\n', '\n').trim() === wanted.trim();
  try {
    return isDeepStrictEqual(JSON.parse(actual), JSON.parse(wanted));
  } catch {
    return false;
  }
}

export function faultOf(task: Task, turn: Pick<Turn, 'code' | 'answer' | 'files'>): string | null {
  if (turn.code !== 0) return `the turn ended with exit code ${turn.code}`;
  const given = [...turn.answer.matchAll(/ANSWER\W?\W?:(.*)/gi)].at(-1)?.[1];
  if (task.answer !== undefined && plain(given ?? '') !== plain(task.answer))
    return given === undefined ? 'it gave no ANSWER line' : `it answered "${given.trim()}", not "${task.answer}"`;
  const wanted = { ...task.files, ...task.changes };
  const wrong = Object.keys({ ...wanted, ...turn.files }).filter(
    (path) => !isSame(path, turn.files[path], wanted[path]),
  );
  return wrong.length > 0 ? `these files are not as asked: ${wrong.join(', ')}` : null;
}

const sum = (numbers: number[]): number => numbers.reduce((total, each) => total + each, 0);

export function scoreOf(task: Task, delegation: boolean, turn: Turn): Score {
  const requests = turn.events.flatMap((event) => {
    if (event.type !== 'reply' && event.type !== 'charged' && event.type !== 'compacted') return [];
    const { inputTokens, outputTokens } = event.type === 'reply' ? event.reply.usage : event.usage;
    return [{ isMain: event.type === 'reply' && event.runId === null, tokens: inputTokens + outputTokens }];
  });
  return {
    task: task.name,
    delegation,
    shouldDelegate: task.shouldDelegate,
    subagents: turn.runs.length,
    fault: faultOf(task, turn),
    seconds: turn.seconds,
    mainTokens: Math.max(0, ...requests.flatMap(({ isMain, tokens }) => (isMain ? [tokens] : []))),
    allTokens: sum(requests.map(({ tokens }) => tokens)),
  };
}

export function totalsOf(scores: Score[]) {
  return {
    tasks: scores.length,
    rightChoices: scores.filter(({ shouldDelegate, subagents }) => shouldDelegate === subagents > 0).length,
    successes: scores.filter(({ fault }) => fault === null).length,
    seconds: sum(scores.map(({ seconds }) => seconds)),
    mainTokens: Math.round(sum(scores.map(({ mainTokens }) => mainTokens)) / scores.length),
    allTokens: sum(scores.map(({ allTokens }) => allTokens)),
  };
}

/** Returns the scores as a Markdown table. Rows with delegation off have no count of right choices. */
export function report(scores: Score[]): string {
  const kinds: [string, boolean[]][] = [
    ['To delegate', [true]],
    ['To do alone', [false]],
    ['All', [true, false]],
  ];
  const rows = kinds.flatMap(([kind, wanted]) =>
    [true, false].flatMap((isOn) => {
      const totals = totalsOf(
        scores.filter((each) => each.delegation === isOn && wanted.includes(each.shouldDelegate)),
      );
      const { tasks, rightChoices, successes, seconds, mainTokens, allTokens } = totals;
      const choices = isOn ? `${rightChoices}/${tasks}` : '-';
      const figures = [`${successes}/${tasks}`, seconds.toFixed(1), String(mainTokens), String(allTokens)];
      return tasks > 0 ? [[kind, isOn ? 'on' : 'off', choices, ...figures]] : [];
    }),
  );
  const head = ['Tasks', 'Delegation', 'Right choices', 'Successes', 'Seconds', 'Main context, mean', 'All tokens'];
  const widths = head.map((title, column) => Math.max(title.length, ...rows.map((row) => row[column].length)));
  return [head, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`)
    .join('\n');
}
