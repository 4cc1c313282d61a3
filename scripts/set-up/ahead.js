// Installs the named system packages and Electron's libraries. This script runs beside `npm ci`, which leaves a core
// idle.
import { main } from '../process.js';
import { installSystemPackages, missingPackages } from './system-packages.js';

await main(() => {
  const { libraries, tools } = missingPackages(null, process.argv.slice(2));
  if (libraries.length + tools.length > 0) installSystemPackages([...libraries, ...tools]);
  return 0;
});
