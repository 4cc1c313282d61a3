import { join } from 'node:path';
import { smallAgent } from '../../../../e2e/outside/provider';
import { processes } from '../../../common/testing/processes';
import { delegates, harness } from '../../testing/harness';

type Options = NonNullable<Parameters<typeof harness>[1]> & { flags?: string[]; entry?: object };

/** A harness in which the provider `small` is an outside agent. */
export async function withSmallAgent(script: Parameters<typeof harness>[0], options: Options = {}) {
  const h = await harness(script, options);
  const dir = join(h.home, '..', 'installed');
  const install = (flags: string[] = [], entry = {}) =>
    h.set('providers.small', { ...smallAgent(h.server.url, dir, ...flags), ...options.entry, ...entry });
  install(options.flags);
  return {
    ...h,
    install,
    /** Lists the agent's processes, and any others whose command line holds `word`. */
    left: (word = dir) =>
      processes().filter(({ command, state }) => state !== 'Z' && (command.includes(dir) || command.includes(word))),
  };
}

/** The main agent's script for one task on the small agent. */
export const onSmall = (task: object = {}) => [delegates([{ goal: 'task', model: 'small/default', ...task }]), 'Done.'];

export const AS_MAIN = { model: 'small/default' };
