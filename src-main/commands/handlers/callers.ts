import type { Request } from '../../../src-shared/ipc';
import { ProblemError } from '../../../src-shared/problem';
import { oneLine } from '../../../src-shared/text';
import { logFault } from '../../common/diagnostics';
import { Caller } from '../../orchestrator/callers/caller';
import { takeForwarded } from '../../orchestrator/callers/forwarding';
import { offerOf, TOOL_NAMES } from '../../orchestrator/callers/offer';
import type { Engine } from '../../orchestrator/engine';
import { requireFolder } from '../../orchestrator/projects/require-folder';
import { requireModel } from '../../orchestrator/runs/model-choice';
import { newId } from '../../storage/ids';
import type { HandlersFor } from '../handler';

const NO_RUNS =
  "You have no subagents. Those of an earlier connection, or of a conversation that the user has put away, are in Muster's window.";

/** `run` carries out a command that another process has forwarded. */
export function callerHandlers(engine: Engine, run: Parameters<typeof takeForwarded>[1]): HandlersFor<'caller'> {
  const { settings, models, log } = engine.services;
  const waiting = new Map<string, AbortController>();
  let current: { caller: Caller; leave(): Promise<void> } | null = null;

  /** Returns null before the first delegation. A conversation that the user has archived or deleted is given up. */
  function present(): Caller | null {
    const entry = current && log.conversation(current.caller.conversation.info().id);
    if (current && entry && !entry.archived) return current.caller;
    current?.leave().catch(logFault);
    return (current = null);
  }

  /** All is checked first, so that a call that can start nothing leaves no conversation behind. */
  function readyToDelegate({ project, mode, caller }: Request<'caller.call'>): Caller {
    const { model } = settings.require();
    requireFolder(project);
    const known = present();
    if (known) return known;
    requireModel(models, model);
    const conversation = engine.create(project);
    const title = oneLine(caller, 40) || 'An MCP client';
    // The window takes a conversation with no title for a blank one, and reuses it.
    conversation.update({ title, mode });
    const own = new Caller(conversation, title);
    const forwarded = takeForwarded(conversation.journal, run);
    current = {
      caller: own,
      async leave() {
        using _forwarded = forwarded;
        await own.leave();
        // The flag gave rights to the client, and not to whoever chats here later.
        if (mode && mode !== 'read-only' && log.conversation(conversation.info().id)?.mode === mode)
          conversation.update({ mode: settings.current().mode });
      },
    };
    return own;
  }

  return {
    'caller.offer': ({ project, mode }) => offerOf(engine.services, project, mode),
    async 'caller.call'(request) {
      const { key, name, args } = request;
      if (!TOOL_NAMES.includes(name))
        throw new ProblemError(
          `There is no tool ${JSON.stringify(oneLine(name, 80))}. Use ${TOOL_NAMES.join(' or ')}.`,
        );
      const caller = name === 'subagent' ? readyToDelegate(request) : present();
      if (!caller) return { text: NO_RUNS, isError: args['action'] !== 'list' && args['action'] !== 'wait' };
      const cancelled = new AbortController();
      waiting.set(key, cancelled);
      try {
        return await caller.call({ id: newId(), name, args }, cancelled.signal);
      } finally {
        waiting.delete(key);
      }
    },
    'caller.cancel': ({ key }) => waiting.get(key)?.abort(),
    'caller.leave': () => current?.leave(),
  };
}
