import { ProblemError } from '../../../../src-shared/problem';
import sweep from '../../../terminals/shells/sweep.sh?raw';
import { sessionFolder } from '../host';
import begin from './begin.sh?raw';
import clear from './clear.sh?raw';
import session from './session.sh?raw';
import { type Code, onOneLine, withoutComments, word } from './words';

export interface Lease {
  beatSeconds: number;
  seconds: number;
}

export interface SessionSpec {
  /** Ten digits, with which the mark of each of the session's processes begins. */
  id: string;
  /** The folder that Muster may use on the machine. With null, that is `muster` in the user's cache folder. */
  root: string | null;
  lease: Lease;
  /** The scripts that the session's programs need, by their names in its folder. */
  scripts: Record<string, string>;
}

/** Returns the line that a session's first link is sent. It installs the scripts, and starts to serve. */
export function firstLine({ id, root, lease, scripts }: SessionSpec, nonce: string): Code {
  const files = Object.entries({ 'session.sh': session, 'sweep.sh': sweep, 'clear.sh': clear, ...scripts });
  const rounds = Math.ceil(lease.seconds / lease.beatSeconds);
  return [
    `NL=$(printf '\\n.'); NL=\${NL%.} nonce=${nonce} id=${id} root=${word(root ?? '')}`,
    `eval ${onOneLine(withoutComments(begin))}`,
    ...files.map(([name, text]) => `printf %s ${onOneLine(withoutComments(text))} >"$session/${name}"`),
    `exec sh "$session/session.sh" open ${nonce} ${lease.beatSeconds} ${rounds}\n`,
  ].join('; ');
}

/** Returns the line with which a later link takes the session over, or learns that it is gone. */
export function laterLine({ id, root }: SessionSpec, nonce: string): Code {
  const top = root === null ? '"${XDG_CACHE_HOME:-$HOME/.cache}"/muster' : word(root);
  const script = `${sessionFolder(top, id)}/session.sh`;
  return `[ ! -e ${script} ] || exec sh ${script} reopen ${nonce}; printf '\\n%s begin\\n\\n%s lost\\n' ${nonce} ${nonce}\n`;
}

export function cannotUse(machine: string, cause: string): ProblemError {
  return new ProblemError(`${machine} cannot be used. ${cause}`, 'machines');
}
