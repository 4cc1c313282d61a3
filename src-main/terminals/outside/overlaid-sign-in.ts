import { copyFileSync, renameSync, rmSync } from 'node:fs';
import { codeOf } from '../../../src-shared/problem';
import { logSwallowed } from '../../common/diagnostics';
import { fileAt, watchFile } from './sign-in';

/**
 * Lets an agent renew a sign-in that it sees through an overlay. Its new file appears at `upper`, and is moved over the
 * user's at once. `refresh` makes the overlay show the user's file anew, whoever has replaced it.
 */
export function followSignIn(real: string, upper: string, refresh: () => void): Disposable {
  const save = (): void => {
    try {
      // A user who has signed out stays signed out.
      if (fileAt(upper)?.size && fileAt(real)) move(upper, real);
    } catch (error) {
      logSwallowed('saving a renewed sign-in', error);
    }
  };
  using following = new DisposableStack();
  following.defer(save);
  following.use(watchFile(upper, save));
  following.use(watchFile(real, refresh));
  return following.move();
}

function move(from: string, to: string): void {
  try {
    renameSync(from, to);
  } catch (error) {
    if (codeOf(error) !== 'EXDEV') throw error;
    const staged = `${to}.${process.pid}.tmp`;
    copyFileSync(from, staged);
    renameSync(staged, to);
    rmSync(from);
  }
}
