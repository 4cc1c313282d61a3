import { join } from 'node:path';
import { shellWord } from '../../../../common/shell-word';

const TRANSLATE = [process.execPath, '--no-warnings', join(import.meta.dirname, 'sandbox-exec.ts')].map(shellWord);

/** Stand-ins for the programs that the sandbox of macOS needs. The user's folders are made beside them. */
export const SEATBELT_PROGRAMS = {
  'sandbox-exec': `#!/bin/sh
command=$(ELECTRON_RUN_AS_NODE=1 ${TRANSLATE.join(' ')} "$@") || exit 65
eval "exec $command"
`,
  getconf: `#!/bin/sh
dir=\${0%/*}/$1/\${DIRHELPER_USER_DIR_SUFFIX:+$DIRHELPER_USER_DIR_SUFFIX/}
/bin/mkdir -p "$dir" && echo "$dir"
`,
};
