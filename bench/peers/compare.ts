import { type FanOut, timeNewHome, type Timing } from '../fan-out.ts';
import { against, type Figure, medianOf, secondsOf } from '../figures.ts';
import { fromTyping } from '../large.ts';
import { Project } from '../project.ts';
import { appOn } from '../session.ts';
import { SMALL_PROJECT } from '../speed.ts';
import { installClaudeCode, timeClaudeCode, VERSION } from './claude-code.ts';

interface Work {
  files: number;
  /** How many times the usual size the files have. */
  scale: number;
  subagents: number;
  target: number;
}

function firstRequest(program: string, runs: Timing[]): Figure[] {
  const times = runs.map(({ firstRequestMs }) => firstRequestMs);
  return [
    medianOf(`First subagent's first request: ${program}`, times, 'ms'),
    { name: '  its size', value: runs[0].firstRequestBytes / 1000, unit: 'KB' },
  ];
}

/** Runs Claude Code and Muster in turns on one project, each time from a new home. */
async function compare({ files, scale, subagents, target }: Work, repeats: number): Promise<Figure[]> {
  const executable = installClaudeCode();
  using project = new Project(files, scale);
  const theirs: Timing[] = [];
  const ours: FanOut[] = [];
  for (let left = repeats; left > 0; left--) {
    theirs.push(await timeClaudeCode(executable, project, subagents));
    await using app = await appOn(project, { maxConcurrent: subagents });
    ours.push(await timeNewHome(app, subagents));
  }
  const baseline = secondsOf(`Baseline: Claude Code ${VERSION}`, theirs);
  return [
    { name: "The project's files", value: project.bytes / 1e6, unit: 'MB' },
    baseline,
    ...against(secondsOf('Muster', ours), baseline, target),
    fromTyping(ours, baseline),
    ...firstRequest('Claude Code', theirs),
    ...firstRequest('Muster', ours),
  ];
}

export function peersOnSmall(repeats: number): Promise<Figure[]> {
  return compare({ files: SMALL_PROJECT, scale: 1, subagents: 100, target: 0.25 }, repeats);
}

export function peersOnLarge(repeats: number): Promise<Figure[]> {
  return compare({ files: 16_090, scale: 3, subagents: 20, target: 0.6 }, repeats);
}
