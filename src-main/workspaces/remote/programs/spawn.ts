import { randomBytes } from 'node:crypto';
import { addAbortListener, once } from 'node:events';
import { posix } from 'node:path';
import { PassThrough, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { ProblemError } from '../../../../src-shared/problem';
import { oneLine } from '../../../../src-shared/text';
import { logSwallowed } from '../../../common/diagnostics';
import { shellWord } from '../../../common/shell-word';
import type { SpawnedProgram } from '../../../terminals/program';
import type { PipedProcess } from '../../../terminals/terminal';
import { toBytes } from '../../../worktrees/paths';
import { hasSandbox } from '../facts';
import { type Code, word } from '../session/words';
import type { Site } from '../site';
import type { Sync } from '../sync/sync';
import { agentState } from './agent-state';
import { atHome } from './home-paths';
import { launchScript } from './launch';
import { driverCommand } from './shell';

/** The exit code of the driver script when the program is not there. */
const NOT_FOUND = 127;

export interface RemoteProcess extends PipedProcess {
  /** Resolves when the files that it has changed so far are on this computer. Only the caller knows its steps. */
  fetchFiles(this: void): Promise<void>;
}

export function isRemote(process: PipedProcess): process is RemoteProcess {
  return 'fetchFiles' in process;
}

/** Starts a program on pipes at a site. It ends when the signal aborts. */
export async function spawnRemote(
  { site, sync }: { site: Site; sync: Sync },
  cwd: string,
  program: SpawnedProgram,
  signal: AbortSignal,
): Promise<RemoteProcess> {
  const name = `program-${randomBytes(4).toString('hex')}`;
  const stem = `${site.control}/${name}`;
  const state = agentState(site, program, name);
  const quote = program.state ? atHome : shellWord;
  const pairs = Object.entries({ ...state.variables, ...program.env }).map(
    ([variable, value]) => shellWord(`${variable}=`) + quote(value),
  );
  const driver = driverCommand(site, { commands: stem, state: `${stem}.none`, cwd });
  const script = [
    `mkfifo ${word(`${stem}.in`)} || exit`,
    // Each line names a file of input, and an empty one ends the input.
    `exec 3<&0; while read -r part && [ -n "$part" ]; do cat "$part" && rm "$part"; done <&3 >${word(`${stem}.in`)} 2>&- &`,
    `exec <${word(`${stem}.in`)} 3<&-`,
    launchScript(site, {
      command: `${driver} ${programWord(program)} ${toBytes(program.args.map(quote).join(' '))}`,
      variables: pairs.length > 0 ? { AGENT_VARIABLES: `export ${pairs.join(' ')}` } : {},
      keeps: program.state?.variables,
      readOnly: program.readOnly,
      before: state.before,
    }),
  ].join('\n');

  await sync.beforeProgram();
  const started = site.session.start(script, { input: `${stem}.parts`, mayLeaveProcesses: true, after: state.after });
  const dispose = (): Promise<void> => site.end(started);
  const onAbort = (): void => void dispose().catch((error: unknown) => logSwallowed('ending a program', error));
  const listening = addAbortListener(signal, onAbort);
  const [stdout, stderr] = [new PassThrough(), new PassThrough()];
  started.stdout.pipe(stdout);
  started.stderr.pipe(stderr);
  const exited = site
    .wait(started.exited)
    .catch(() => null)
    .finally(dispose)
    .finally(() => listening[Symbol.dispose]());

  // The driver script prints one byte before it runs the program.
  await site.wait(once(stdout, 'readable'));
  if (stdout.read(1) === null && !signal.aborted) {
    const cause = oneLine(await text(stderr), 500) || 'it exited at once';
    if (!program.whenMissing) throw new ProblemError(`${program.file} could not start: ${cause}`);
    if ((await exited) !== NOT_FOUND)
      throw new ProblemError(`${program.file} could not start on ${site.machine}: ${cause}`);
    throw new ProblemError(`${program.file} was not found on ${site.machine}. ${program.whenMissing}`, 'models');
  }
  const isWritable = program.readOnly && !hasSandbox(site.facts);
  const limits = [
    ...state.limits,
    ...(isWritable ? [`On ${site.machine}, nothing keeps it from writing to its folder.`] : []),
  ];
  const fetchFiles = (): Promise<void> => sync.refresh();
  return { stdin: inputOf(site, stem), stdout, stderr, exited, limits, fetchFiles, [Symbol.asyncDispose]: dispose };
}

/** An agent's command may be a path of this computer, and is then looked for by its name if the machine lacks that. */
function programWord({ file, state }: SpawnedProgram): Code {
  if (!state || !/^([~/\\]|[a-z]:)/i.test(file)) return word(file);
  const name = posix.basename(file.replaceAll('\\', '/')).replace(/\.(exe|cmd|bat)$/i, '');
  const path = toBytes(atHome(file));
  return `"$(if [ -x ${path} ]; then printf %s ${path}; else printf %s ${word(name)}; fi)"`;
}

function inputOf({ session }: Site, stem: string): Writable {
  let parts = 0;
  const input = new Writable({
    writev(chunks, done) {
      const part = `${stem}.${++parts}`;
      const sent = session.upload(part, [Buffer.concat(chunks.map(({ chunk }) => chunk as Buffer))]);
      sent.then(() => session.ring(`${stem}.parts`, part)).then(() => done(), done);
    },
    final(done) {
      session.ring(`${stem}.parts`, '');
      done();
    },
  });
  // A write to a machine that is lost fails, and `exited` reports that end.
  return input.on('error', () => {});
}
