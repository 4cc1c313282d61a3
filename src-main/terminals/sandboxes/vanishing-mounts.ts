import { messageOf } from '../../../src-shared/problem';

const MOST_STARTS = 5;
/** bubblewrap says this in English in every locale, before it has run any program. */
const MOUNT_VANISHED = /bwrap: .*Unable to apply mount flags/;

/**
 * Repeats a start of bubblewrap that failed because a mount went away. bubblewrap lists this machine's mounts and then
 * remounts each, so it fails if any container stops or any drive is ejected in between.
 */
export async function despiteVanishingMounts<Started>(start: () => Promise<Started>): Promise<Started> {
  for (let starts = 1; ; starts++) {
    try {
      return await start();
    } catch (error) {
      if (starts === MOST_STARTS || !MOUNT_VANISHED.test(messageOf(error))) throw error;
    }
  }
}
