// This program runs one fan-out of Claude Code's in the current folder, checks the work, and prints its timing as JSON.
import assert from 'node:assert/strict';
import { execFile, execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { type Answer, type ModelRequest, startModelServer } from '../../e2e/model-server/server.ts';
import { GOAL, itemsUpTo, noteOf, type Timing } from '../fan-out.ts';
import { PATIENCE_MS } from '../session.ts';

const [executable, home, count] = process.argv.slice(2);
const items = itemsUpTo(Number(count));
/** What each subagent has shown of its work, by its item. */
const subagents = new Map<string, { dir: string; output?: string }>();
let start: number | undefined;
let first: { at: number; bytes: number } | undefined;
let end: { at: number; reports: string[] } | undefined;

function delegation(): Answer {
  const each = { subagent_type: 'general-purpose', isolation: 'worktree', run_in_background: false };
  const args = items.map((item) => ({ ...each, description: `Note ${item}`, prompt: `${GOAL}${item}` }));
  return { calls: args.map((one) => ({ name: 'Agent', args: one })) };
}

/** These are the three steps that Muster's subagents take. */
function subagentStep(item: string, { system, step, results }: ModelRequest): Answer {
  const [, dir] = /Primary working directory: (.+)/.exec(system) ?? assert.fail('The prompt names no folder.');
  subagents.set(item, { dir, output: step === 2 ? results[0] : undefined });
  const { path, content } = noteOf(item);
  if (step === 0) return { calls: [{ name: 'Write', args: { file_path: join(dir, path), content } }] };
  return step === 1 ? { calls: [{ name: 'Bash', args: { command: 'echo ok' } }] } : `Wrote note ${item}.`;
}

function script(request: ModelRequest): Answer {
  const goal = request.messages.find(({ role, text }) => role === 'user' && text.startsWith(GOAL));
  if (goal) {
    first ??= { at: performance.now(), bytes: request.bytes };
    return subagentStep(goal.text.slice(GOAL.length), request);
  }
  if (request.step > 0) {
    end ??= { at: performance.now(), reports: request.results };
    return 'All done.';
  }
  assert.equal(start, undefined, 'The main agent began twice.');
  start = performance.now();
  return delegation();
}

/** Throws unless every subagent had a whole worktree of its own, wrote its file, ran its command and was reported. */
function checkWork(reports: string[]): void {
  const git = (...args: string[]): string => execFileSync('git', args, { encoding: 'utf8' });
  const linked = new Set(git('worktree', 'list', '--porcelain').split('\n').slice(1));
  for (const item of items) {
    const { dir, output } = subagents.get(item) ?? assert.fail(`Subagent ${item} never ran.`);
    const { path, content } = noteOf(item);
    assert.ok(linked.delete(`worktree ${dir}`), `Subagent ${item} had no worktree of its own.`);
    assert.equal(git('-C', dir, 'status', '--short', '--untracked-files'), `?? ${path}\n`);
    assert.equal(readFileSync(join(dir, path), 'utf8'), content);
    assert.match(output ?? '', /^ok$/m, `Subagent ${item} did not run its command.`);
    const isReported = reports.some((report) => report.includes(`Wrote note ${item}.`));
    assert.ok(isReported, `Subagent ${item} was not reported.`);
  }
}

assert.deepEqual(Object.keys(networkInterfaces()), ['lo'], 'Claude Code may run only where loopback is all there is.');
await using server = await startModelServer(script);
const args = ['-p', `Write ${count} notes.`, '--permission-mode', 'default', '--allowedTools', 'Agent,Write,Bash'];
const env = {
  PATH: process.env.PATH,
  SHELL: process.env.SHELL,
  HOME: home,
  TMPDIR: home,
  ANTHROPIC_API_KEY: 'scripted',
  ANTHROPIC_BASE_URL: server.origin,
  CLAUDE_CODE_MAX_CONCURRENT_SUBAGENTS: count,
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  DISABLE_TELEMETRY: '1',
  DISABLE_ERROR_REPORTING: '1',
  DISABLE_AUTOUPDATER: '1',
};
const running = promisify(execFile)(executable, args, { env, timeout: PATIENCE_MS });
running.child.stdin?.end();
const { stdout } = await running;
assert.deepEqual(server.rejected, []);
assert.ok(start && first && end, `Claude Code did not finish the fan-out. It printed: ${stdout}`);
checkWork(end.reports);
const timing: Timing = {
  seconds: (end.at - start) / 1000,
  firstRequestMs: first.at - start,
  firstRequestBytes: first.bytes,
};
console.log(JSON.stringify(timing));
