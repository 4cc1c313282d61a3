import { spawn } from 'node:child_process';
import { once } from 'node:events';
import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import type { LogEvent } from '../../src-shared/log/events.ts';

const MUSTER = resolve(import.meta.dirname, '../../bin/muster.js');

export type Files = Record<string, string>;

export interface Question {
  prompt: string;
  files: Files;
  settings: object;
  mode: 'read-only' | 'run-it-yourself';
  /** The turn is stopped after this long. */
  limitMs: number;
}

export interface Turn {
  code: number | null;
  errors: string;
  answer: string;
  runs: { state: string; summary: string }[];
  events: LogEvent[];
  /** The project's files after the turn. */
  files: Files;
  seconds: number;
}

function filesIn(folder: string): Files {
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter(
    (path) => !path.startsWith('.') && statSync(join(folder, path)).isFile(),
  );
  return Object.fromEntries(
    paths.map((path) => [path.replaceAll('\\', '/'), readFileSync(join(folder, path), 'utf8')]),
  );
}

/** Runs one turn of `muster run`, in a home and a project of its own. */
export async function ask({ prompt, files, settings, mode, limitMs }: Question): Promise<Turn> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'muster-live-')));
  const [home, project] = [join(folder, 'home'), join(folder, 'project')];
  try {
    for (const path of [home, project]) mkdirSync(path);
    writeFileSync(join(home, 'settings.json'), JSON.stringify({ ...settings, otherProducts: { homeFolders: false } }));
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(project, path)), { recursive: true });
      writeFileSync(join(project, path), content);
    }
    const began = performance.now();
    const child = spawn(process.execPath, [MUSTER, 'run', '--json', '--mode', mode, '--cwd', project, prompt], {
      env: { ...process.env, MUSTER_HOME: home },
      stdio: ['ignore', 'pipe', 'pipe'],
      timeout: limitMs,
    });
    const [output, errors, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
    const seconds = (performance.now() - began) / 1000;
    const lines = output.split('\n').flatMap((line) => (line ? [JSON.parse(line)] : []));
    const { answer = '', runs = [] } = lines.find(({ type }) => type === 'result') ?? {};
    const events = lines.filter(({ type }) => type !== 'result');
    return { code, errors, answer, runs, events, files: filesIn(project), seconds };
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}
