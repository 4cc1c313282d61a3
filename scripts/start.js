import { openWindow, resolveFolder, WINDOW_TOOLS } from './launch/window.js';
import { main } from './process.js';
import { setUpApp } from './set-up/set-up.js';

await main(async () => {
  // npm runs this script in Muster's root, and puts the user's folder in INIT_CWD. Switches go to Electron unchanged.
  const args = process.argv
    .slice(2)
    .map((arg) => (arg.startsWith('-') ? arg : resolveFolder(arg, process.env.INIT_CWD)));
  await setUpApp(WINDOW_TOOLS);
  return openWindow(args);
});
