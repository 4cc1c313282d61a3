import type { Isolation } from '../../../src-shared/log/runs';
import { oneLine } from '../../../src-shared/text';
import type { Platform } from '../../common/platform';
import survey from './programs/survey.sh?raw';
import type { Session } from './session/session';
import { withoutComments, word } from './session/words';

/** What a session has found out about its machine. */
export interface Facts {
  /** Muster's folder there. */
  root: string;
  /** The folder in which projects' files outlast the session, or null if there is none. */
  cache: string | null;
  platform: Platform;
  shell: 'bash' | 'sh';
  hasGit: boolean;
  isPod: boolean;
  /** Says why a machine that is no pod has no sandbox. It is null if it has one. */
  whyUnconfined: string | null;
  /** The names of the variables that a login has there. */
  variables: string[];
}

/** `podCache` is where a pod may have a volume for projects' files. It is null for any other machine. */
export async function findFacts(session: Session, podCache: string | null): Promise<Facts> {
  const output = await session.run('be used', `lasting=${word(podCache ?? '')}\n${withoutComments(survey)}`);
  const lines = [...output.matchAll(/^(\w+) (.*)$/gm)];
  const all = (name: string): string[] => lines.flatMap(([, key, value = '']) => (key === name ? value : []));
  const [unconfined] = all('unconfined');
  return {
    root: all('root')[0] ?? '',
    cache: all('cache')[0] ?? null,
    platform: all('system')[0] === 'Darwin' ? 'darwin' : 'linux',
    shell: all('shell')[0] === 'bash' ? 'bash' : 'sh',
    hasGit: all('git').length > 0,
    isPod: podCache !== null,
    whyUnconfined: unconfined === undefined ? null : oneLine(unconfined, 300),
    variables: all('variable').filter((name) => /^[A-Za-z_]\w*$/.test(name)),
  };
}

export function hasSandbox({ isPod, whyUnconfined }: Facts): boolean {
  return !isPod && whyUnconfined === null;
}

export function isolationOverSsh(machine: string, { whyUnconfined, platform }: Facts, network: boolean): Isolation {
  if (whyUnconfined === null) {
    const detail = `On ${machine}, in a bubblewrap sandbox: commands write only in their own folder and the project's caches, and that user's credentials are hidden.`;
    return { kind: 'sandbox', network, detail };
  }
  const cure = platform === 'linux' ? ' Install bubblewrap there, and let it make user namespaces.' : '';
  const detail = `On ${machine}, with no sandbox: commands can do all that your login can there${network ? '' : ', and have its network'}. ${whyUnconfined}${cure}`;
  return { kind: 'none', network: true, detail };
}

export function isolationInPod(machine: string, image: string, network: boolean): Isolation {
  const remark = network ? '' : " Muster cannot turn a pod's network off, but a NetworkPolicy can.";
  const detail = `On ${machine}, in a pod of its own (${image}), with no service-account token.${remark}`;
  return { kind: 'container', network: true, detail };
}
