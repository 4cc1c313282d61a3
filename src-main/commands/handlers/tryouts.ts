import { ProblemError } from '../../../src-shared/problem';
import { FOLDER_TERMINAL } from '../../../src-shared/tryouts';
import { Ending } from '../../loop/run';
import { ConversationBusy } from '../../orchestrator/conversation/conversation';
import type { Engine } from '../../orchestrator/engine';
import { requireFolder } from '../../orchestrator/projects/require-folder';
import { openInEditor } from '../../terminals/user/editor';
import type { UserTerminal } from '../../terminals/user/user-terminal';
import { type HandlersFor, holding } from '../handler';
import type { Host } from '../host';

export function tryoutHandlers(engine: Engine, host: Host): HandlersFor<'tryout' | 'terminal'> {
  const command = holding(engine);
  const terminalOf = ({ conversationId, terminalId }: { conversationId: string; terminalId: string }): UserTerminal => {
    const { tryouts } = engine.conversation(conversationId);
    return tryouts.terminals.get(terminalId === FOLDER_TERMINAL ? terminalId : tryouts.get(terminalId).id);
  };

  return {
    'tryout.open': command(async ({ tryouts }, { runIds }, signal) => {
      const id = await tryouts.open(runIds, signal);
      signal.throwIfAborted();
      await tryouts.startShell(id);
      return id;
    }),
    'tryout.update': command(({ tryouts }, { tryoutId }, signal) => tryouts.update(tryoutId, signal)),
    async 'tryout.list'({ conversationId, looks }) {
      const conversation = engine.conversation(conversationId);
      const { tryouts } = conversation;
      if (looks && (await tryouts.hasNews())) {
        // The edits stay in their folder, and the next look tries again.
        await conversation
          .command(() => tryouts.save())
          .catch((error: unknown) => {
            if (!(error instanceof ConversationBusy || error instanceof Ending)) throw error;
          });
      }
      const views = tryouts.all().map(async (tryout) => ({
        addresses: await tryouts.terminals.get(tryout.id).addresses(),
        ...(await tryouts.view(tryout)),
      }));
      return {
        tryouts: await Promise.all(views),
        runningIn: tryouts.terminals.runningIn(),
      };
    },
    'tryout.settle': command(({ tryouts }, { tryoutId, runId, how }, signal) =>
      tryouts.settle(tryoutId, runId, how, signal),
    ),
    'tryout.close': command(async ({ tryouts }, { tryoutId, force = false }) => ({
      unsaved: await tryouts.close(tryoutId, force),
    })),
    async 'tryout.browse'({ conversationId, tryoutId, url }) {
      if (!(await terminalOf({ conversationId, terminalId: tryoutId }).addresses()).includes(url))
        throw new ProblemError(`The tryout no longer serves ${url}. Start its server again.`);
      await host.openLink(url);
    },

    'terminal.start': ({ conversationId, terminalId }) =>
      engine.conversation(conversationId).tryouts.startShell(terminalId),
    'terminal.stop': (request) => terminalOf(request).stop(),
    'terminal.read': (request) => terminalOf(request).screen.read(request.after),
    'terminal.type': (request) => terminalOf(request).type(request.text),
    'terminal.resize': (request) => terminalOf(request).screen.resize(request),
    async 'terminal.openEditor'({ conversationId, terminalId }) {
      const { project, tryouts } = engine.conversation(conversationId);
      const dir = terminalId === FOLDER_TERMINAL ? requireFolder(project.dir) : (await tryouts.placeOf(terminalId)).cwd;
      await openInEditor(project.settings().editor, dir);
    },
  };
}
