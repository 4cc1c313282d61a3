import { setImmediate as nextTurn } from 'node:timers/promises';

/** A queue for steps that block for some milliseconds. Each turn of the event loop lets `perTurn` callers through. */
export function turnstile(perTurn = 1): () => Promise<void> {
  let last = Promise.resolve();
  let room = 0;
  return () => {
    if (room === 0) {
      room = perTurn;
      const turn = last.then(async () => {
        await nextTurn();
        if (last === turn) room = 0;
      });
      last = turn;
    }
    room--;
    return last;
  };
}

/** A turnstile that a caller who finds nobody ahead passes at once. */
export function openTurnstile(): () => Promise<void> {
  const wait = turnstile();
  let ahead = 0;
  return async () => {
    const turn = wait().then(() => ahead--);
    if (ahead++ > 0) await turn;
  };
}
