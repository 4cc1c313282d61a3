import type { Answer, Approval } from '../../../src-shared/log/events';
import { type Code, ProblemError } from '../../../src-shared/problem';
import { abortable } from '../../common/abortable';
import { Ending } from '../../loop/run';
import { newId } from '../../storage/ids';
import { needsApproval } from '../policy';
import type { OpenProject } from '../projects/open-project';
import type { WorkspaceFactory } from '../runs/work/workspace-factory';
import type { Journal } from './journal';

type Request = Omit<Approval, 'id'>;

interface Uses {
  journal: Journal;
  project: OpenProject;
  factory: Pick<WorkspaceFactory, 'machines'>;
  canAsk(): boolean;
}

/** Asks the user where the mode calls for it, and holds the questions that the user has yet to answer. */
export class Approvals {
  readonly #uses: Uses;
  /** These settle the open questions, by id. An answer of null means that the user wrote a message instead. */
  readonly #open = new Map<string, (answer: Answer | null) => void>();
  #terminalQuestion: Promise<boolean> | undefined;

  constructor(uses: Uses) {
    this.#uses = uses;
  }

  get waiting(): boolean {
    return this.#open.size > 0;
  }

  /** Returns when the call may go ahead. Otherwise it throws an error that tells the model why not. */
  async require(request: Request, signal: AbortSignal): Promise<void> {
    const { project } = this.#uses;
    if (!(await this.#needsAsking(request.kind)) || this.#alwaysAllowed(request.scope)) return;
    if (!this.#uses.canAsk()) {
      throw new ProblemError(
        "Refused: this needs the user's approval, and on the command line nobody can give it. Tell them that --mode run-it-yourself allows more.",
      );
    }
    const answer = await this.#ask(request, signal);
    if (answer === 'no')
      throw new ProblemError(
        'The user said no. Do not try it another way; ask what they would like.',
        undefined,
        'declined',
      );
    if (answer === 'project' && request.scope)
      project.remember('allowed', [...project.ownSettings().allowed, request.scope]);
  }

  /** Whether subagents get a terminal. A terminal can reach the network, so some modes ask, once for each project. */
  async subagentTerminal(signal: AbortSignal): Promise<boolean> {
    const { project, factory } = this.#uses;
    const kind = 'subagent-terminal';
    const policy = project.policy();
    const reason = policy.asks[kind] === 'unconfined' ? await factory.machines.whyUnconfined() : null;
    if (!needsApproval(policy, kind, reason === null)) return true;
    const known = project.ownSettings().subagentTerminal;
    if (known !== null || !this.#uses.canAsk()) return known ?? false;
    this.#terminalQuestion ??= this.#ask(
      { kind, subject: project.path, scope: null, ...(reason && { reason }) },
      signal,
    )
      .then((answer) => {
        project.remember('subagentTerminal', answer !== 'no');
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

  /** Closes all open questions, because the user wrote a message instead of answering. */
  passOver(): void {
    for (const settle of this.#open.values()) settle(null);
  }

  async #needsAsking(kind: Approval['kind']): Promise<boolean> {
    const { project } = this.#uses;
    const policy = project.policy();
    // The sandbox is looked for only if the rule needs it, because looking fails when a container engine is missing.
    const isConfined = policy.asks[kind] === 'unconfined' && (await project.isolation()).kind !== 'none';
    return needsApproval(policy, kind, isConfined);
  }

  #alwaysAllowed(scope: string | null): boolean {
    const { journal, project } = this.#uses;
    if (scope === null) return false;
    const asked = new Set(
      journal.all('approval_asked').flatMap(({ approval }) => (approval.scope === scope ? [approval.id] : [])),
    );
    return (
      project.ownSettings().allowed.includes(scope) ||
      journal
        .all('approval_answered')
        .some(({ approvalId, answer }) => answer === 'conversation' && asked.has(approvalId))
    );
  }

  async #ask(request: Request, signal: AbortSignal): Promise<Answer> {
    signal.throwIfAborted();
    const { journal } = this.#uses;
    const id = newId();
    const { promise, resolve } = Promise.withResolvers<Answer | null>();
    let answer: Answer | null = null;
    this.#open.set(id, resolve);
    try {
      journal.append({ type: 'approval_asked', approval: { id, ...request } });
      answer = await abortable(promise, signal);
    } finally {
      this.#open.delete(id);
      journal.append({
        type: 'approval_answered',
        approvalId: id,
        answer: answer ?? 'no',
        ...(answer === null && { code: whyUnanswered(signal) }),
      });
    }
    if (answer === null)
      throw new ProblemError(
        'This was not done: the user wrote a message in place of an answer.',
        undefined,
        'passed_over',
      );
    return answer;
  }
}

function whyUnanswered({ aborted, reason }: AbortSignal): Code {
  if (!aborted) return 'passed_over';
  return (reason instanceof Ending && reason.code) || 'stopped';
}
