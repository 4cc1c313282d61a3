import { type CommandName, commands, type Push, type Request, type Response } from '../../src-shared/ipc';
import { describeIssues, ProblemError } from '../../src-shared/problem';
import { logFault, logSlow } from '../common/diagnostics';
import type { Engine } from '../orchestrator/engine';
import { startBackgroundWork } from './background';
import { withBranchFault } from './branch-faults';
import { forwardingToCaller } from './forwarded';
import type { Handlers, Send } from './handler';
import { agentHandlers } from './handlers/agents';
import { appHandlers } from './handlers/app';
import { archiveHandlers } from './handlers/archive';
import { branchHandlers } from './handlers/branches';
import { callerHandlers } from './handlers/callers';
import { commentHandlers } from './handlers/comments';
import { commitHandlers } from './handlers/commits';
import { conversationHandlers } from './handlers/conversations';
import { doctorHandlers } from './handlers/doctor';
import { engineHandlers } from './handlers/engine';
import { fileHandlers } from './handlers/files';
import { integrationHandlers } from './handlers/integrations';
import { landingHandlers } from './handlers/landings';
import { machineHandlers } from './handlers/machines';
import { modelHandlers } from './handlers/models';
import { planHandlers } from './handlers/plans';
import { pullRequestHandlers } from './handlers/pull-requests';
import { reviewHandlers } from './handlers/review';
import { settingsHandlers } from './handlers/settings';
import { skillHandlers } from './handlers/skills';
import { tryoutHandlers } from './handlers/tryouts';
import { type Host, NO_WINDOW } from './host';
import { loadingFirst } from './load-first';
import { ShownConversation } from './shown-conversation';

export { ConversationBusy } from '../orchestrator/conversation/conversation';

const SETTINGS_CHECK_MS = 1000;

/** These commands wait for the user, a download or the agents, so a long time is no sign of a fault. */
const WAITING = new Set<CommandName>([
  'app.chooseFolder',
  'archive.export',
  'builtin.chooseFile',
  'builtin.download',
  'caller.call',
  'conversation.idle',
  'doctor.run',
  'files.saveAs',
  'machines.test',
  'mcp.signIn',
  'plan.approve',
  'providers.chooseFile',
  'terminal.openEditor',
  'terminal.read',
  'tryout.open',
  'pullRequest.describe',
  'pullRequest.push',
]);

/** The one way into an engine, for the window, the command line and the tests. Disposing of it closes the engine. */
export interface Door extends AsyncDisposable {
  /** Checks the name and the request against `src-shared/ipc.ts`, and rejects with whatever the command throws. */
  call<Name extends CommandName>(name: Name, request: Request<Name>): Promise<Response<Name>>;
  subscribe(listener: (push: Push) => void): Disposable;
  /** Starts the work that only a lasting client wants, which `background.ts` lists. */
  startBackgroundWork(): void;
}

export function openDoor(engine: Engine, host: Host = NO_WINDOW): Door {
  const listeners = new Set<Send>();
  const send: Send = (push) => listeners.forEach((listener) => listener(push));
  const shown = new ShownConversation(engine, host, send);
  const own: Handlers = {
    ...agentHandlers(engine, host),
    ...appHandlers(engine, host, shown),
    ...archiveHandlers(engine, host),
    ...conversationHandlers(engine, send),
    ...branchHandlers(engine),
    ...callerHandlers(engine, (name, request) => door.call(name as CommandName, request as Request<CommandName>)),
    ...commentHandlers(engine),
    ...commitHandlers(engine),
    ...doctorHandlers(engine, send),
    ...planHandlers(engine),
    ...pullRequestHandlers(engine, host),
    ...reviewHandlers(engine),
    ...tryoutHandlers(engine, host),
    ...engineHandlers(engine),
    ...fileHandlers(engine, host),
    ...integrationHandlers(engine, host),
    ...landingHandlers(engine),
    ...machineHandlers(engine, send),
    ...modelHandlers(engine, host),
    ...settingsHandlers(engine, host),
    ...skillHandlers(engine, host),
  };
  const handlers = loadingFirst(engine, forwardingToCaller(engine, own));
  const { settings } = engine.services;
  const owned = new DisposableStack();
  // One command can last for hours, and must follow edits to the settings meanwhile.
  owned.use(setInterval(() => void Promise.try(() => settings.refresh()).catch(logFault), SETTINGS_CHECK_MS).unref());

  const door: Door = {
    async call(name, request) {
      if (!Object.hasOwn(commands, name)) throw new ProblemError(`There is no command ${JSON.stringify(name)}.`);
      const parsed = commands[name].schema.safeParse(request);
      if (!parsed.success) throw new ProblemError(`That cannot be done: ${describeIssues(parsed.error)}.`);
      settings.refresh();
      const began = performance.now();
      try {
        return await handlers[name](parsed.data as typeof request);
      } catch (error) {
        throw await withBranchFault(engine, parsed.data, error);
      } finally {
        if (!WAITING.has(name)) logSlow(`the command ${name}`, performance.now() - began);
      }
    },
    subscribe(listener) {
      listeners.add(listener);
      return { [Symbol.dispose]: () => void listeners.delete(listener) };
    },
    startBackgroundWork() {
      owned.use(startBackgroundWork(engine, host, send, (problem) => shown.tell(problem)));
    },
    async [Symbol.asyncDispose]() {
      owned.dispose();
      await engine[Symbol.asyncDispose]();
    },
  };
  return door;
}
