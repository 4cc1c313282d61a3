import { ProblemError } from '../../../../src-shared/problem';
import { oneLine } from '../../../../src-shared/text';
import { type Answer, AnswerFinder } from '../../../terminals/shells/answers';
import type { RemoteProgram } from '../session/session';
import { type Code, words } from '../session/words';
import type { Site } from '../site';
import { launchScript } from './launch';

/** Where a terminal's shells find their commands, save their state and start. */
export interface ShellFiles {
  commands: string;
  state: string;
  cwd: string;
}

/** Returns the words that start the driver script. Any words that follow name a program for it to run. */
export function driverCommand({ facts, control }: Site, { commands, state, cwd }: ShellFiles): Code {
  return `${facts.shell} ${words([`${control}/driver.sh`, commands, state, cwd])} "$AGENT_PROCESS_MARK"`;
}

/** One process of the driver script on another machine. It has no pseudo-terminal, which would need more than sh there. */
export class RemoteShell implements AsyncDisposable {
  /** The named pipe from which the shell reads the tokens of its commands. */
  readonly input: string;
  readonly #site: Site;
  readonly #program: RemoteProgram;
  #onText: (text: string) => void = () => {};
  #hasEnded = false;

  constructor(site: Site, files: ShellFiles, { input, bell }: { input: string; bell: string }) {
    this.#site = site;
    this.input = input;
    const script = launchScript(site, { command: driverCommand(site, files), variables: { AGENT_BELL: bell } });
    this.#program = site.session.start(`exec 2>&1\n${script}`, { input, mayLeaveProcesses: true });
    this.#program.stdout.setEncoding('utf8').on('data', (text: string) => this.#onText(text));
    this.#program.stderr.resume();
    void this.#program.exited.then(() => (this.#hasEnded = true));
  }

  get hasEnded(): boolean {
    return this.#hasEnded;
  }

  /** Follows the command with this token, which the caller then sends. */
  follow(token: string, onText: (text: string) => void, onStart: (() => void) | undefined): Promise<Answer> {
    const answers = new AnswerFinder(token, false);
    const { promise, resolve, reject } = Promise.withResolvers<Answer>();
    let [held, early, hasStarted, isOver] = ['', '', false, false];
    const print = (text: string): void => {
      if (hasStarted) onText(text);
      else early = (early + text).slice(-1000);
    };
    this.#onText = (chunk) => {
      for (held += chunk; !isOver;) {
        const { before, answer, rest } = answers.split(held);
        held = rest;
        print(before);
        if (!answer) return;
        hasStarted = true;
        isOver = answer.kind !== 'start';
        if (isOver) resolve(answer);
        else onStart?.();
      }
      held = '';
    };
    void this.#program.exited.then(async (code) => {
      // The last of the output is read in a later tick.
      await new Promise(setImmediate);
      if (isOver) return;
      print(held);
      const cause = oneLine(early, 500) || `exit code ${code}`;
      if (hasStarted) resolve({ kind: 'exit', code: code ?? 1 });
      else reject(new ProblemError(`The shell could not start on ${this.#site.machine}: ${cause}`, 'machines'));
    });
    return this.#site.wait(promise);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#site.end(this.#program);
  }
}
