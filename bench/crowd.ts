import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isSubagent, timeFanOut } from './fan-out.ts';
import { type Figure, medianOf, worstOf } from './figures.ts';
import { prepareApp, untilWarm } from './session.ts';
import { LONGEST_BLOCK_MS, SMALL_PROJECT } from './speed.ts';
import { typeWhile } from './window.ts';

const SUBAGENTS = 100;
const NAME = 'muster-hungry';
/** This stands for a build. It fills a table of about 70 MiB, and keeps a core busy for about half a second. */
const HUNGRY = `perl -e '$0 = "${NAME}"; $table{$_} = $_ for 1 .. 500_000; $sum += sqrt for 1 .. 3_000_000; print "ok\\n"'`;
const LOOK_EVERY_MS = 250;

type Crowd = Record<'seconds' | 'mostAtOnce' | 'peakMiB' | 'keyMs' | 'longestBlockMs', number>;

/** Returns the memory of each hungry command that is running, in MiB. */
function hungryCommands(): number[] {
  return readdirSync('/proc')
    .filter(Number)
    .flatMap((pid) => {
      try {
        const status = readFileSync(`/proc/${pid}/status`, 'utf8');
        return status.startsWith(`Name:\t${NAME}\n`) ? Number(/^RssAnon:\s+(\d+)/m.exec(status)?.[1] ?? 0) / 1024 : [];
      } catch {
        // It has ended.
        return [];
      }
    });
}

async function runCrowd(wait: boolean): Promise<Crowd> {
  await using app = await prepareApp(SMALL_PROJECT, { maxConcurrent: SUBAGENTS });
  writeFileSync(join(app.home, 'settings.json'), JSON.stringify({ ...app.savedSettings(), load: { wait } }));
  await app.start();
  await untilWarm(app);

  let [mostAtOnce, peakMiB, isOver] = [0, 0, false];
  using _looking = setInterval(() => {
    const sizes = hungryCommands();
    mostAtOnce = Math.max(mostAtOnce, sizes.length);
    peakMiB = Math.max(
      peakMiB,
      sizes.reduce((sum, size) => sum + size, 0),
    );
  }, LOOK_EVERY_MS);
  const [{ seconds, longestBlockMs }, keyMs] = await Promise.all([
    timeFanOut(app, SUBAGENTS, HUNGRY).finally(() => (isOver = true)),
    app.server.waitFor(isSubagent).then(() => typeWhile(app, () => !isOver)),
  ]);
  return { seconds, mostAtOnce, peakMiB, keyMs, longestBlockMs };
}

/** Runs the crowd in turns with the queue on and off. With it off, the commands need up to 7 GiB. */
export async function crowd(repeats: number): Promise<Figure[]> {
  const runs: Record<string, Crowd[]> = { on: [], off: [] };
  for (let left = repeats; left > 0; left--) {
    runs.on.push(await runCrowd(true));
    runs.off.push(await runCrowd(false));
  }
  return Object.entries(runs).flatMap(([queue, each]) => {
    const all = (key: keyof Crowd): number[] => each.map((run) => run[key]);
    const blockTarget = queue === 'on' ? LONGEST_BLOCK_MS : undefined;
    return [
      medianOf(`Queue ${queue}: the whole fan-out`, all('seconds'), 's'),
      worstOf('  most commands at once', all('mostAtOnce'), ''),
      worstOf('  their peak memory', all('peakMiB'), 'MiB'),
      medianOf('  key to paint, 95th percentile', all('keyMs'), 'ms'),
      medianOf('  longest block of the main process', all('longestBlockMs'), 'ms', blockTarget),
    ];
  });
}
