import { app, type BrowserWindow, nativeTheme } from 'electron';
import type { ActionId } from '../../src-shared/actions';
import type { Push } from '../../src-shared/ipc';
import { onceAFrame } from '../commands/feed';
import { agentHandlers } from '../commands/handlers/agents';
import { appHandlers } from '../commands/handlers/app';
import { archiveHandlers } from '../commands/handlers/archive';
import { chatHandlers } from '../commands/handlers/chat';
import { conversationHandlers } from '../commands/handlers/conversations';
import { fileHandlers } from '../commands/handlers/files';
import { integrationHandlers } from '../commands/handlers/integrations';
import { jobHandlers } from '../commands/handlers/jobs';
import { modelHandlers } from '../commands/handlers/models';
import { settingsHandlers } from '../commands/handlers/settings';
import { skillHandlers } from '../commands/handlers/skills';
import { loadingFirst } from '../commands/load-first';
import { Stage } from '../commands/shown-conversation';
import { logFault } from '../common/diagnostics';
import type { Engine } from '../orchestrator/engine';
import { loadLoginEnvironment } from '../terminals/login-environment';
import { forWindow } from './app-state';
import { offerContextMenus } from './context-menu';
import { showIcon } from './icon';
import { type Answer, push, serve } from './ipc';
import { installMenu } from './menu';
import { startEngine } from './start-engine';
import { bringForward } from './window';

/** How often to look for what editors and other Muster processes have changed. */
const OUTSIDE_CHECK_MS = 1000;

export interface Desktop {
  answer: Answer;
  stage: Stage;
}

/** Starts the engine, and ties it to the window. */
export async function startDesktop(home: string, window: BrowserWindow): Promise<Desktop> {
  const { engine, keychain } = await startEngine(home, true);
  const login = loadLoginEnvironment();
  const { settings, log, terminals } = engine.services;
  nativeTheme.themeSource = settings.current().theme;

  const send = (message: Push): void => push(window, message);
  const stage = new Stage(engine, window);
  const handlers = {
    ...appHandlers(engine, window, stage),
    ...settingsHandlers(engine),
    ...integrationHandlers(engine, keychain, send),
    ...archiveHandlers(engine, window),
    ...modelHandlers(engine, keychain),
    ...agentHandlers(engine),
    ...skillHandlers(engine),
    ...fileHandlers(engine, window),
    ...chatHandlers(engine),
    ...jobHandlers(engine),
    ...conversationHandlers(engine, send),
  };
  const runAction = (action: ActionId): void => {
    bringForward(window);
    send({ type: 'action', action });
  };
  installMenu(runAction);
  offerContextMenus(window);
  showIcon(window);

  const owned = new DisposableStack();
  engine.onChange(
    owned.use(
      onceAFrame(
        () =>
          owned.disposed || send({ type: 'conversations', conversations: log.conversations(), jobs: engine.jobs() }),
      ),
    ),
  );
  engine.onChange((problem) => problem && stage.tell(problem));
  settings.onChange(() => {
    nativeTheme.themeSource = settings.current().theme;
    send({ type: 'settings', ...forWindow(settings.state()) });
  });
  owned.use(watchOutside(engine));
  // Recovery needs git, which a desktop launch may find only on the login PATH.
  void login.then(async () => {
    if (owned.disposed) return;
    await engine.recover();
    // Probed now, so that the first subagent does not wait to learn whether it has a sandbox.
    if (!owned.disposed) await terminals.isolation({ kind: 'local', sandbox: true }, true).catch(logFault);
  });

  app.on('before-quit', (event) => {
    event.preventDefault();
    if (owned.disposed) return;
    owned.dispose();
    void Promise.resolve(engine[Symbol.asyncDispose]())
      .catch(logFault)
      .then(() => app.exit(0));
  });
  return { answer: serve(window, loadingFirst(engine, handlers)), stage };
}

function watchOutside(engine: Engine): Disposable {
  const { settings, log } = engine.services;
  let version = log.outsideVersion();
  return setInterval(() => {
    try {
      settings.state();
      if (version !== (version = log.outsideVersion())) engine.refresh();
      if (engine.hasAbandoned()) void engine.recover();
    } catch (error) {
      logFault(error);
    }
  }, OUTSIDE_CHECK_MS);
}
