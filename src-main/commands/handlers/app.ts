import { existsSync } from 'node:fs';
import { type BrowserWindow, clipboard, dialog, shell } from 'electron';
import { appState } from '../../app/app-state';
import type { HandlersFor } from '../../app/ipc';
import type { Engine } from '../../orchestrator/engine';
import type { Stage } from '../shown-conversation';

export function appHandlers(engine: Engine, window: BrowserWindow, stage: Stage): HandlersFor<'app'> {
  const { settings, log } = engine.services;
  return {
    'app.state': () => appState(settings.state(), log, stage.greet()),
    'app.showing': ({ conversationId }) => stage.showing(conversationId),
    async 'app.chooseFolder'() {
      const { filePaths } = await dialog.showOpenDialog(window, { properties: ['openDirectory', 'createDirectory'] });
      return filePaths[0] ?? null;
    },
    'app.openLink': ({ url }) => shell.openExternal(url),
    'app.copy': ({ text }) => clipboard.writeText(text),
    'app.revealSettings'() {
      const { path } = settings.state();
      if (!existsSync(path)) settings.set(['mode'], settings.current().mode);
      shell.showItemInFolder(path);
    },
  };
}
