import { addAbortListener } from 'node:events';
import { join } from 'node:path';
import type { Isolation } from '../../../../src-shared/log/runs';
import type { MachineSettings } from '../../../../src-shared/settings/machines';
import { plural } from '../../../../src-shared/text';
import { shellWord } from '../../../common/shell-word';
import { awakeTimeout } from '../../../common/suspension';
import { randomName } from '../../../worktrees/files';
import type { OpenWorkspace } from '../../runs/work/workspace-factory';
import type { Bench } from '../bench';
import { failed, type Finding, passed } from '../finding';
import { commitSample, OLD_FILE, WORDS } from '../sample';
import { textAt } from './folders';
import { runProbe } from './terminal';

const NEW_FILE = 'hecho allí.txt';
/** As in the other checks, work that was cut short gets this long to end before its git commands are killed. */
const WIND_DOWN_MS = 2000;

export interface NamedMachine {
  name: string;
  settings: MachineSettings;
}

interface Options extends NamedMachine {
  /** Opens a bench that has nothing of the user's project, whose settings may let credentials into a terminal. */
  openBench(abandon: AbortSignal): Promise<Bench>;
  /** How long a pod may stay pending. */
  patienceSeconds: number;
  tell(this: void, doing: string): void;
}

export function undefinedMachine(name: string): Finding {
  return failed(`This project uses ${name}, but no machine of that name is defined.`, {
    cures: ['Add it in Settings → Machines, or stop using it in Settings → Project.'],
    fix: 'project',
  });
}

/** Does on a machine what a run does, with the sample project. It settles when nothing of that is left. */
export async function checkMachine(options: Options, signal: AbortSignal): Promise<Finding> {
  const { name, settings, patienceSeconds, tell } = options;
  await using owned = new AsyncDisposableStack();
  const abandon = new AbortController();
  owned.use(addAbortListener(signal, () => void setTimeout(() => abandon.abort(), WIND_DOWN_MS).unref()));
  const bench = owned.use(await options.openBench(abandon.signal));
  const machine = bench.machines.get(name, settings);

  tell(settings.kind === 'ssh' ? `Connecting to ${settings.host}.` : 'Asking the cluster.');
  const isolation = await machine.isolation(bench.project.confinement('subagent').network, signal);

  tell(settings.kind === 'ssh' ? 'Sending a sample project.' : 'Starting a pod, and sending it a sample project.');
  await commitSample(bench.project.dir, signal);
  const tree = await bench.project.folder().snapshot({ signal });
  let cause: string | undefined;
  const onWaiting = (words: string): void => tell((cause = words.replace(/[.…]?$/, '.')));
  const patience = new AbortController();
  let open: OpenWorkspace;
  try {
    using _timer = awakeTimeout(() => cause && patience.abort(), patienceSeconds * 1000);
    const stop = AbortSignal.any([signal, patience.signal]);
    open = owned.use(await bench.factory.open(tree, stop, { machine, isTemporary: true, onWaiting }));
  } catch (error) {
    if (signal.aborted || !patience.signal.aborted) throw error;
    return failed(`Its pod had not started after ${plural(patienceSeconds, 'second')}. ${cause}`, {
      cures: [
        'If the cluster is only busy, or is pulling a large image, test again later.',
        "Otherwise check the image, and what the pod template asks for, against the cluster's nodes and quotas.",
      ],
      fix: 'machines',
    });
  }

  tell('Running a command, and fetching its change.');
  return (await faultOfWork(bench, open, signal)) ?? judge(isolation);
}

/** Has a command copy a file that was sent into a new one, which shows that files travel both ways. */
async function faultOfWork({ project }: Bench, open: OpenWorkspace, signal: AbortSignal): Promise<Finding | null> {
  const mark = `muster-${randomName()}`;
  const command = `{ cat ${shellWord(OLD_FILE)} && echo ${mark}; } > ${shellWord(NEW_FILE)}`;
  await open.worktree.begin();
  const { exitCode, output } = await runProbe(open.terminal, command, signal);
  if (exitCode !== 0) return failed('A command there could not read and write the sample project.', { output });

  const { tree, unfetched } = await open.workspace.capture([]);
  const copies = join(project.dir, '..', 'copies');
  if (await project.folder().blobAt(tree, NEW_FILE)) await project.folder().copyOut(tree, [NEW_FILE], copies);
  if (textAt(copies, NEW_FILE) === `${WORDS}\n${mark}\n`) return null;
  return failed(
    `A command ran there, but its change did not come back as it was made.${unfetched ? ` ${unfetched}` : ''}`,
  );
}

function judge({ kind, detail }: Isolation): Finding {
  return kind === 'none'
    ? failed('It ran a command and sent the change back, but nothing confines a subagent there.', { cures: [detail] })
    : passed(`It ran a command, and sent the change back. ${detail}`);
}
