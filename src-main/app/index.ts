import { enableCompileCache } from 'node:module';
import { join } from 'node:path';
import { app, dialog } from 'electron';
import { messageOf } from '../../src-shared/problem';
import { logFault, logSwallowed, startDiagnosticLog } from '../common/diagnostics';
import { THIS_PLATFORM } from '../common/platform';
import { prepareHome } from '../storage/home';
import { searchOnlyPath } from '../terminals/environment';
import { launchWindow } from './launch';

/** `bin/muster.js` passes the arguments in this variable, so that Chromium never takes one for its own switch. */
const opensWindow = process.env['MUSTER_CLI'] === undefined;

function fail(error: unknown): void {
  logSwallowed('starting', error);
  process.stderr.write(`muster: ${messageOf(error)}\n`);
  if (opensWindow) dialog.showErrorBox('Muster cannot start', messageOf(error));
  app.exit(2);
}

try {
  searchOnlyPath(THIS_PLATFORM);
  const home = prepareHome(process.env['MUSTER_HOME']);
  startDiagnosticLog(home);
  // The monitor only watches, so Electron still reports the error in its own way.
  process.on('uncaughtExceptionMonitor', (error) => logSwallowed('an uncaught error', error));
  process.on('unhandledRejection', logFault);
  // The name picks the keychain entry, and the profile's folder picks the single-instance lock.
  app.setName('Muster');
  app.setPath('userData', join(home, 'profile'));
  enableCompileCache(join(home, 'profile', 'compiled'));
  if (opensWindow) launchWindow(home).catch(fail);
  else import('./command-line').then(({ startCommandLine }) => startCommandLine(home)).catch(fail);
} catch (error) {
  fail(error);
}
