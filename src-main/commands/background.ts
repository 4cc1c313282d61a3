import type { Problem } from '../../src-shared/problem';
import { logFault } from '../common/diagnostics';
import type { Engine } from '../orchestrator/engine';
import { loadLoginEnvironment } from '../terminals/login-environment';
import { onceAFrame } from './feed';
import type { Send } from './handler';
import { withoutSecrets } from './handlers/app';
import type { Host } from './host';

/** How often to look for what other Muster processes have changed. */
const OUTSIDE_CHECK_MS = 1000;

/**
 * Starts the work that a window wants and a single command does not: it pushes changes to conversations, settings and
 * MCP servers, notices what other processes have done, starts the servers and recovers from crashes.
 */
export function startBackgroundWork(
  engine: Engine,
  host: Pick<Host, 'setTheme'>,
  send: Send,
  tell: (problem: Problem) => void,
): Disposable {
  const { settings, log, terminals, mcp } = engine.services;
  const owned = new DisposableStack();
  // Recovery needs git, which a desktop launch may find only on the login PATH.
  void loadLoginEnvironment().then(async () => {
    if (owned.disposed) return;
    await engine.recover();
    // The sandbox is probed now, so that the first subagent does not wait to learn whether it has one.
    if (!owned.disposed) await terminals.isolation({ kind: 'local', sandbox: true }, true).catch(logFault);
  });

  const sendList = onceAFrame(() => {
    if (!owned.disposed) send({ type: 'conversations', conversations: log.conversations(), jobs: engine.jobs() });
  });
  engine.onChange(owned.use(sendList));
  engine.onChange((problem) => problem && tell(problem));

  host.setTheme(settings.current().theme);
  settings.onChange(() => {
    host.setTheme(settings.current().theme);
    send({ type: 'settings', ...withoutSecrets(settings.state()) });
  });

  mcp.onChange(() => send({ type: 'integrations' }));
  mcp.start();
  owned.use(watchOutside(engine));
  return owned;
}

function watchOutside(engine: Engine): Disposable {
  const { log } = engine.services;
  let version = log.outsideVersion();
  return setInterval(() => {
    try {
      if (version !== (version = log.outsideVersion())) engine.refresh();
      if (engine.hasAbandoned()) void engine.recover();
    } catch (error) {
      logFault(error);
    }
  }, OUTSIDE_CHECK_MS);
}
