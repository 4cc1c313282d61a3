#!/usr/bin/env node
import { runCli } from '../scripts/launch/cli.js';
import { openWindow, resolveFolder } from '../scripts/launch/window.js';
import { main } from '../scripts/process.js';
import { appArmorScript } from '../scripts/set-up/apparmor.js';
import { electronPath } from '../scripts/set-up/electron.js';
import { setUpApp } from '../scripts/set-up/set-up.js';

const SUBCOMMANDS = ['run', 'agents', 'landings', 'land', 'undo', 'redo', 'commit', 'doctor', 'mcp'];

await main(async () => {
  const args = process.argv.slice(2);
  const [first] = args;
  // The command line itself answers --help and --version, and reports bad usage.
  const isCli = args.length > 1 || SUBCOMMANDS.includes(first) || first?.startsWith('-');
  const folders = isCli ? [] : args.map((folder) => resolveFolder(folder));
  await setUpApp();
  // The app cannot answer this one, because without the profile Chromium does not start.
  if (first === '--apparmor') {
    process.stdout.write(appArmorScript(electronPath()));
    return 0;
  }
  return isCli ? runCli(args) : openWindow(folders);
});
