import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { onTestFinished } from 'vitest';

/** Has another process write all over a file of 2 MB, as a database does. Returns the function that ends the process. */
export async function keepWriting(path: string) {
  const script = `const fs = require('fs'), file = fs.openSync(process.argv[1], 'r+');
    console.log('writing');
    for (let n = 0; ; n++) fs.writeSync(file, String(n), (n * 4099) % 1_900_000);`;
  const writer = spawn(process.execPath, ['-e', script, path]);
  onTestFinished(() => void writer.kill());
  await once(writer.stdout, 'data');
  return async () => {
    writer.kill();
    await once(writer, 'exit');
  };
}
