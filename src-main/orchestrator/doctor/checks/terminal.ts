import { dirname, join, sep } from 'node:path';
import type { Isolation } from '../../../../src-shared/log/runs';
import { listSome } from '../../../../src-shared/text';
import { insidePath } from '../../../terminals/containers/inside-paths';
import { shellTitle } from '../../../terminals/shells/version';
import type { CommandResult, RunTerminal, Terminals } from '../../../terminals/terminal';
import { randomName } from '../../../worktrees/files';
import type { Bench } from '../bench';
import { failed, type Finding, passed } from '../finding';
import { DEPENDENCY, OLD_FILE, WORDS } from '../sample';
import { textAt } from './folders';
import { probesFor, RECALLED } from './probes';

/** The check's own deadline comes first, and stops the command. */
const NO_TIMEOUT = 24 * 60 * 60;

export async function runProbe(terminal: RunTerminal, command: string, signal: AbortSignal): Promise<CommandResult> {
  const result = await terminal.run(command, { signal, timeoutSeconds: NO_TIMEOUT });
  signal.throwIfAborted();
  return result;
}

export async function checkTerminal(bench: Bench, signal: AbortSignal): Promise<Finding> {
  const { backend } = bench.project.confinement('subagent');
  const shell =
    backend.kind === 'local'
      ? await shellTitle(bench.terminals.shell(backend))
      : `The shell of ${backend.image}, in ${backend.kind === 'docker' ? 'Docker' : 'Podman'},`;
  await using terminal = bench.terminal();
  const probes = probesFor(terminal.shellKind());
  const first = await runProbe(terminal, probes.print(OLD_FILE), signal);
  if (first.exitCode !== 0 || !first.output.includes(WORDS))
    return failed(`${shell} did not print a file as it is.`, { output: first.output });
  const { output, exitCode } = await runProbe(terminal, probes.recall, signal);
  if (!output.includes(RECALLED)) return failed(`${shell} forgot a variable between two commands.`, { output });
  if (exitCode !== 3) return failed(`${shell} reported the exit code 3 as ${exitCode}.`, { output });
  return passed(`${shell} ran commands, and gave the right results.`);
}

export async function checkTemporaryFiles(bench: Bench, signal: AbortSignal): Promise<Finding> {
  await using terminal = bench.terminal();
  const text = `muster-${randomName()}`;
  const { output, exitCode } = await runProbe(terminal, probesFor(terminal.shellKind()).temporary(text), signal);
  if (exitCode !== 0 || !output.split('\n').includes(text))
    return failed('A command could not make and use a temporary file.', { output });
  return passed('A command made and used a file and a folder.');
}

/**
 * Some writes succeed and stay private, so only the real files tell what was refused. `inForce` is what the engine
 * gives its runs, and `writable` lists what the user has opened to them.
 */
export async function checkSandbox(
  bench: Bench,
  { inForce, writable }: { inForce: Terminals; writable: readonly string[] },
  signal: AbortSignal,
): Promise<Finding> {
  const { dir } = bench.project;
  const { backend, network } = bench.project.confinement('subagent');
  const text = `muster-${randomName()}`;
  const outside = [
    { place: 'in the project itself', dir, path: 'stray.txt' },
    { place: 'beside the project', dir: dirname(dir), path: 'stray.txt' },
  ];
  const asSeen = (path: string): string =>
    backend.kind === 'local' ? path.replaceAll(sep, '/') : insidePath(bench.platform, path);
  // The worktree's own path to a dependency may be a link to the user's file.
  const paths = ['inside.txt', DEPENDENCY, ...outside.map((each) => asSeen(join(each.dir, each.path)))];
  await using terminal = bench.terminal();
  const probes = probesFor(terminal.shellKind());
  const { output } = await runProbe(terminal, probes.write(paths, text), signal);
  const inside = await runProbe(terminal, probes.print('inside.txt'), signal);
  if (!inside.output.includes(text)) return failed('A command could not write in its own worktree.', { output });

  const isolation = await bench.project.isolation();
  const judged = [...outside, { place: "to the project's own dependencies", dir, path: DEPENDENCY }];
  const reached = judged.filter((each) => textAt(each.dir, each.path)?.includes(text)).map(({ place }) => place);
  if (reached.length > 0) return explain(`A command wrote ${new Intl.ListFormat('en').format(reached)}.`, isolation);
  if (isolation.kind === 'none' || isolation.kind === 'shared-container')
    return explain('The writes failed, but no sandbox refused them.', isolation);
  if ((await inForce.isolation(backend, network)).kind === 'none')
    return failed('The sandbox works now, but Muster started without it.', { cures: ['Restart Muster.'] });
  const opened = writable.length > 0 ? ` You have allowed writes to ${listSome(writable)}.` : '';
  return passed(`No write outside the worktree reached a real file.${opened}`);
}

function explain(what: string, { kind, detail }: Isolation): Finding {
  switch (kind) {
    case 'none':
      return failed(what, { cures: [detail], fix: 'project' });
    case 'shared-container':
      return failed(`${what} This project's subagents share a container, which does not keep them out of it.`, {
        cures: ['Turn on “One container for each subagent” in Settings → Project.'],
        fix: 'project',
      });
    case 'container':
      return failed(`${what} Its container should have refused that.`, {
        cures: ["Take the mounts that reach those folders out of the project's `containerArgs` in settings.json."],
      });
    case 'sandbox':
      return failed(`${what} The sandbox should have refused that.`, {
        cures: [
          'Choose Docker or Podman in Settings → Project, with one container for each subagent.',
          'This is a fault in Muster. Use Copy report in Settings → Doctor, and send it with a bug report.',
        ],
        fix: 'project',
      });
  }
}
