import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';

export interface Holder extends AsyncDisposable {
  /** The first line that the script printed. */
  line: string;
}

/** Runs a script under `wrapper`, and keeps its shell alive until disposal, or until this process dies. */
export async function hold([command, ...args]: string[], script: string, env = process.env): Promise<Holder> {
  const child = spawn(command, [...args, 'sh', '-ec', `${script}\nread -r _`], {
    env,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const ended = once(child, 'exit');
  const { value: line } = await createInterface({ input: child.stdout })[Symbol.asyncIterator]().next();
  if (!line) throw new Error(`${command} ended early. Its error is above.`);
  return {
    line,
    async [Symbol.asyncDispose]() {
      child.stdin.end();
      await ended;
    },
  };
}
