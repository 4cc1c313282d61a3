import { fstatSync } from 'node:fs';

/** This limit keeps an endless stream from filling the memory. It is more than any prompt takes, in any encoding. */
const MAX_BYTES = 8 * 2 ** 20;

/** Returns the kind of standard input, or undefined for a terminal, a device or a folder, which hold no prompt. */
export function inputKind() {
  const stats = fstatSync(0);
  if (stats.isCharacterDevice() || stats.isDirectory()) return undefined;
  return stats.isSocket() ? 'socket' : 'pipe';
}

/** Tells the app when standard input begins, and sends the whole input at its end. The app decides how long to wait. */
export function passOnInput(child) {
  const chunks = [];
  let size = 0;
  const tell = (line) => child.stdin.writable && child.stdin.write(`${line}\n`);
  const finish = () => {
    process.stdin.destroy();
    tell(`input ${Buffer.concat(chunks.splice(0)).toString('base64')}`);
  };
  process.stdin.on('data', (chunk) => {
    if (size === 0) tell('input-began');
    chunks.push(chunk);
    size += chunk.length;
    if (size > MAX_BYTES) finish();
  });
  process.stdin.once('end', finish).on('error', finish);
  child.once('exit', () => process.stdin.destroy());
}

/** Sends the app standard input as it comes, between the launcher's own lines. `onEnd` is called when no more will come. */
export function streamInput(child, onEnd) {
  process.stdin.on(
    'data',
    (chunk) => child.stdin.writable && child.stdin.write(`stream ${chunk.toString('base64')}\n`),
  );
  process.stdin.once('end', onEnd).on('error', onEnd);
  child.once('exit', () => process.stdin.destroy());
}
