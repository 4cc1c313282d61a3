import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Change } from '../../src-shared/log/runs';
import { contents, opened, tryUndo, work, write } from './testing/world';

/** A file is a row of cells, far enough apart to merge. So the right outcome of each step can be worked out cell by cell. */
type Cells = Record<string, string>;

const FILES = ['a.txt', 'src/b.txt'];
const CELLS = [0, 1, 2];
const NOTES = ['notes/one', 'notes/deep/two'];
const KEYS = [...FILES.flatMap((file) => CELLS.map((cell) => `${file}#${cell}`)), ...NOTES];
const START: Cells = Object.fromEntries(KEYS.map((key) => [key, NOTES.includes(key) ? '' : key]));

function render(cells: Cells) {
  const text = (file: string) =>
    CELLS.map((cell) => `${cells[`${file}#${cell}`]}\n${`${file} gap ${cell}\n`.repeat(4)}`).join('');
  return {
    ...Object.fromEntries(FILES.map((file) => [file, text(file)])),
    ...Object.fromEntries(NOTES.map((note) => [note, cells[note] || null])),
  };
}

function merged(base: Cells, ours: Cells, theirs: Cells) {
  const changed = KEYS.filter((key) => base[key] !== theirs[key]);
  if (changed.some((key) => ours[key] !== base[key] && ours[key] !== theirs[key])) return null;
  return { ...ours, ...Object.fromEntries(changed.map((key) => [key, theirs[key]!])) };
}

const step = fc.record({
  kind: fc.constantFrom('user', 'work', 'work', 'land', 'land', 'abort', 'undo'),
  keys: fc.subarray(KEYS, { minLength: 1, maxLength: 3 }),
  deletes: fc.boolean(),
  pick: fc.nat(5),
});

test("whatever the order of edits, landings, aborts and undos, no edit of the user's is lost and no landing is partial", async () => {
  const { project, dir } = opened(render(START));
  const seen = new Set<string>();
  let serial = 0;
  const property = fc.asyncProperty(fc.array(step, { minLength: 16, maxLength: 16 }), async (steps) => {
    let cells = START;
    write(dir, render(cells));
    const pending: { change: Change; from: Cells; to: Cells }[] = [];
    const landed: typeof pending = [];
    for (const { kind, keys, deletes, pick } of steps) {
      const edited = {
        ...cells,
        ...Object.fromEntries(keys.map((key) => [key, deletes && NOTES.includes(key) ? '' : `${kind} ${serial++}`])),
      };
      const list = kind === 'undo' ? landed : pending;
      const item = list[pick % list.length];
      if (kind === 'user') write(dir, render((cells = edited)));
      else if (kind === 'work') pending.push({ change: await work(project, render(edited)), from: cells, to: edited });
      else if (item) {
        const stop = new AbortController();
        const check = async ({ result }: Change) => {
          if (kind === 'abort') stop.abort();
          return result;
        };
        const options = { id: 'run', signal: stop.signal, ...(pick % 2 === 0 && { check }) };
        const expected = kind === 'undo' ? merged(item.to, cells, item.from) : merged(item.from, cells, item.to);
        const landing = kind === 'undo' ? tryUndo(project, item.change) : project.land(item.change, options);
        if (kind === 'abort' && !options.check) stop.abort();
        const outcome = await landing.catch((error) => {
          expect(error).toBe(stop.signal.reason);
        });
        if (outcome) expect(outcome.kind).toBe(expected ? 'landed' : kind === 'undo' ? 'overlap' : 'conflict');
        seen.add(`${kind} ${outcome ? outcome.kind : 'stopped'}`);
        if (outcome && outcome.kind === 'landed') {
          await outcome.acknowledge();
          list.splice(list.indexOf(item), 1);
          if (kind !== 'undo') landed.push({ change: outcome.applied, from: cells, to: expected! });
          cells = expected!;
        }
      }
      expect(contents(dir)).toEqual(
        Object.fromEntries(Object.entries(render(cells)).filter(([, text]) => text !== null)),
      );
    }
  });
  await fc.assert(property, { seed: 20_261, numRuns: 10, endOnFailure: true });
  expect([...seen]).toEqual(expect.arrayContaining(['land landed', 'land conflict', 'undo landed', 'abort stopped']));
});
