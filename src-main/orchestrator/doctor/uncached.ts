import { abortable } from '../../common/abortable';
import { logSwallowed } from '../../common/diagnostics';
import type { Machine, Seat } from '../../workspaces/machine';
import { word } from '../../workspaces/remote/session/words';
import { keyOf } from '../../worktrees/paths';

/** A machine that does not answer in this time removes the files itself, once they have been unused for a month. */
const REMOVAL_MS = 5000;

/** A machine keeps a project's files for later runs. The one that this returns deletes them when a workspace closes. */
export function uncached(machine: Machine, project: string): Machine {
  return {
    ...machine,
    async join(request) {
      const seat = await machine.join(request);
      return {
        ...seat,
        async [Symbol.asyncDispose]() {
          await using _seat = seat;
          await abortable(removeFiles(seat, project), AbortSignal.timeout(REMOVAL_MS)).catch((error: unknown) =>
            logSwallowed("removing the doctor's project from a machine", error),
          );
        },
      };
    },
  };
}

async function removeFiles({ session, facts }: Seat, project: string): Promise<void> {
  if (facts.cache === null) return;
  const folder = word(`${facts.cache}/projects/${keyOf(project)}`);
  await session.run('remove the sample project', `rm -rf ${folder} || { chmod -R u+rwx ${folder}; rm -rf ${folder}; }`);
}
