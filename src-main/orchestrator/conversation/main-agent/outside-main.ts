import { z } from 'zod';
import type { Reply } from '../../../../src-shared/log/messages';
import { ProblemError } from '../../../../src-shared/problem';
import { hasToolset } from '../../../../src-shared/settings/toolsets';
import { chargeUnused } from '../../../loop/charge';
import type { Setup } from '../../../loop/run';
import type { OutsideAgent } from '../../../models/outside/outside-agent';
import type { Terminals } from '../../../terminals/terminal';
import { limitsOfMain } from '../../outside/limits';
import { answerOf } from '../../outside/permissions';
import { failed } from '../../outside/process/faults';
import { configure, newSession } from '../../outside/process/session';
import { type Placement, requireNetwork, startAgent } from '../../outside/process/start';
import { Meter, reportedSchema } from '../../outside/record/meter';
import { isCodexError } from '../../outside/record/recorder';
import { runOutside } from '../../outside/run-outside';
import { needsApproval } from '../../policy';
import type { OpenProject } from '../../projects/open-project';
import type { Journal } from '../journal';
import type { MainAccess } from './main-access';
import { OutsideEdits } from './outside-edits';

interface Uses {
  journal: Journal;
  project: OpenProject;
  terminals: Terminals;
  access: MainAccess;
}

interface Answering {
  agent: OutsideAgent;
  model: string;
  signal: AbortSignal;
  setup(this: void): Setup;
  checkLimits(this: void): void;
  beforePrompt(this: void): void;
  beforeEnd(this: void, reply: Reply): Promise<void>;
}

/** The main agent must start again, because its model or its rights have changed while it was at work. */
export class Changed extends ProblemError {
  constructor() {
    super('This was cut short, because the model or the mode changed.');
  }
}

/** Has an outside agent answer in the main agent's place. It is started for each answer, and resumes its session. */
export class OutsideMain {
  readonly #uses: Uses;

  constructor(uses: Uses) {
    this.#uses = uses;
  }

  async answer({ checkLimits, ...answering }: Answering): Promise<void> {
    const { journal, project, access } = this.#uses;
    const toolNames = (): string[] => answering.setup().tools.map(({ name }) => name);
    const policy = project.policy();
    const readOnly = !hasToolset(toolNames(), 'write');
    await using placement = await this.#place(answering.agent, readOnly);
    const { isConfined } = placement;
    const edits = readOnly && isConfined ? undefined : new OutsideEdits(access.edits, project.folder());
    try {
      await runOutside({
        ...answering,
        ...placement,
        thinking: null,
        journal,
        project,
        transcript: journal.transcript(null),
        edits,
        limits: limitsOfMain(toolNames(), !readOnly && placement.mode === 'asking'),
        access(signal) {
          const usual = access.during(signal);
          // The project's container does not hold this agent, so its commands count as leaving the sandbox.
          const leaves = !isConfined && policy.sandboxesMainAgent && project.ownSettings().backend !== 'local';
          if (!leaves) return usual;
          return {
            ...usual,
            approve: (request) =>
              usual.approve(request.kind === 'command' ? { ...request, kind: 'leave-sandbox', scope: null } : request),
          };
        },
        checkLimits() {
          if (project.policy() !== policy || readOnly === hasToolset(toolNames(), 'write')) throw new Changed();
          checkLimits();
        },
      });
    } finally {
      await edits?.settle();
    }
  }

  /** Has the agent write one text, in a session of its own in which it can change nothing. */
  async draft(agent: OutsideAgent, prompt: string, signal: AbortSignal): Promise<string> {
    await using placement = await this.#place(agent, true);
    const { connection, place } = await startAgent(agent, placement, null, signal);
    await using _connection = connection;
    await connection.greet();
    const session = await newSession(connection, { ...place, mcpServers: [] });
    await configure(connection, session, { mode: placement.mode, thinking: null });
    const meter = new Meter();
    const said = { text: '', isError: false };
    const { usage } = await connection.prompt(
      { sessionId: session.sessionId, prompt: [{ type: 'text', text: `Use no tool.\n\n${prompt}` }] },
      z.object({ usage: reportedSchema }),
      {
        update(update) {
          if (update.sessionUpdate === 'usage_update') meter.take(update);
          if (update.sessionUpdate === 'tool_call') said.text = '';
          if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text')
            said.text += update.content.text;
          said.isError ||= isCodexError(update);
        },
        permission: async ({ options }) => answerOf(options, false),
        isWaiting: () => false,
      },
    );
    chargeUnused(this.#uses.journal.transcript(null), meter.endOfTurn(usage));
    if (said.isError) throw failed(agent, said.text);
    return said.text;
  }

  /** The agent runs on this machine, where it is installed and signed in, even if the project has a container. */
  async #place(agent: OutsideAgent, readOnly: boolean): Promise<Placement & AsyncDisposable> {
    const { project, terminals, access } = this.#uses;
    const policy = project.policy();
    const backend = project.localBackend(readOnly || policy.sandboxesOutsideAgent);
    const isolation = await terminals.isolation(backend, project.settings().sandbox.network);
    requireNetwork(agent, isolation.network);
    const isConfined = isolation.kind !== 'none';
    const asks = readOnly ? !isConfined : needsApproval(policy, 'command', isConfined);
    const terminal = access.open(backend);
    return {
      terminal,
      isConfined,
      readOnly,
      mode: asks ? 'asking' : 'confined',
      trustsProject: !asks && !readOnly,
      [Symbol.asyncDispose]: () => terminal[Symbol.asyncDispose](),
    };
  }
}
