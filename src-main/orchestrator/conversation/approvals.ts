import type { Answer, Approval } from '../../../src-shared/log/events';
import { ProblemError } from '../../../src-shared/problem';
import { projectSettings } from '../../../src-shared/settings/settings';
import { abortable } from '../../common/abortable';
import { newId } from '../../storage/ids';
import { subagentBackend } from '../runs/work/backends';
import type { Team } from '../team';

type Request = Omit<Approval, 'id'>;

/** What the main agent may do in each mode, and the questions that the user has yet to answer. */
export class Approvals {
  readonly #team: Team;
  /** Null stands for a question that the user passed over. */
  readonly #open = new Map<string, (answer: Answer | null) => void>();
  #terminalQuestion: Promise<boolean> | undefined;

  constructor(team: Team) {
    this.#team = team;
  }

  get waiting(): boolean {
    return this.#open.size > 0;
  }

  /** Returns when the call may go ahead, and otherwise throws a reason for the model. */
  async require(request: Request, signal: AbortSignal): Promise<void> {
    if (!(await this.#needsAsking(request.kind)) || this.#alwaysAllowed(request.scope)) return;
    if (!this.#team.services.canAsk) {
      throw new ProblemError(
        "Refused: this needs the user's approval, and on the command line nobody can give it. Tell them that --mode run-it-yourself allows more.",
      );
    }
    const answer = await this.#ask(request, signal);
    if (answer === 'no')
      throw new ProblemError('The user said no. Do not try it another way; ask what they would like.');
    if (answer === 'project' && request.scope) this.#remember('allowed', [...this.#project().allowed, request.scope]);
  }

  /** Whether subagents get a terminal. It can reach the network, so some modes ask, once for each project. */
  async subagentTerminal(signal: AbortSignal): Promise<boolean> {
    const { mode, project } = this.#team.info();
    if (mode === 'hands-off' || (mode === 'run-it-yourself' && (await this.#confined()))) return true;
    const known = this.#project().subagentTerminal;
    if (known !== null || !this.#team.services.canAsk) return known ?? false;
    this.#terminalQuestion ??= this.#ask({ kind: 'subagent-terminal', subject: project, scope: null }, signal)
      .then((answer) => {
        this.#remember('subagentTerminal', answer !== 'no');
        return answer !== 'no';
      })
      .finally(() => (this.#terminalQuestion = undefined));
    return this.#terminalQuestion;
  }

  answer(approvalId: string, answer: Answer): void {
    const settle = this.#open.get(approvalId);
    if (!settle) throw new ProblemError('That question is no longer open.');
    settle(answer);
  }

  /** The user wrote a message in place of an answer. */
  passOver(): void {
    for (const settle of this.#open.values()) settle(null);
  }

  async #needsAsking(kind: Approval['kind']): Promise<boolean> {
    const { mode } = this.#team.info();
    if (mode !== 'run-it-yourself') return mode !== 'hands-off';
    // With no sandbox, every command leaves it.
    return kind === 'command' ? !(await this.#confined()) : kind !== 'change';
  }

  async #confined(): Promise<boolean> {
    const { backend, network } = subagentBackend(this.#team);
    return (await this.#team.services.terminals.isolation(backend, network)).kind !== 'none';
  }

  #alwaysAllowed(scope: string | null): boolean {
    if (scope === null) return false;
    const { journal } = this.#team;
    const asked = new Set(
      journal.all('approval_asked').flatMap(({ approval }) => (approval.scope === scope ? [approval.id] : [])),
    );
    return (
      this.#project().allowed.includes(scope) ||
      journal
        .all('approval_answered')
        .some(({ approvalId, answer }) => answer === 'conversation' && asked.has(approvalId))
    );
  }

  async #ask(request: Request, signal: AbortSignal): Promise<Answer> {
    signal.throwIfAborted();
    const { journal } = this.#team;
    const id = newId();
    const { promise, resolve } = Promise.withResolvers<Answer | null>();
    let answer: Answer | null = null;
    this.#open.set(id, resolve);
    try {
      journal.append({ type: 'approval_asked', approval: { id, ...request } });
      answer = await abortable(promise, signal);
    } finally {
      this.#open.delete(id);
      journal.append({ type: 'approval_answered', approvalId: id, answer: answer ?? 'no' });
    }
    if (answer === null) throw new ProblemError('This was not done: the user wrote a message in place of an answer.');
    return answer;
  }

  #project(): ReturnType<typeof projectSettings> {
    return projectSettings(this.#team.services.settings.current(), this.#team.info().project);
  }

  #remember(key: 'allowed' | 'subagentTerminal', value: unknown): void {
    this.#team.services.settings.set(['projects', this.#team.info().project, key], value);
  }
}
