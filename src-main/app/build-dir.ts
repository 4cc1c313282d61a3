import { join } from 'node:path';

/** The build's own folder. The rest of the package lies beside it. */
export const BUILD_DIR = join(import.meta.dirname, '..');
