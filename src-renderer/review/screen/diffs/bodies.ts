import { type FileContents, type FileDiffMetadata, processFile } from '@pierre/diffs';
import { useEffect } from 'react';
import { create } from 'zustand';
import type { Problem } from '../../../../src-shared/problem';
import type { FileBody } from '../../../../src-shared/review';
import { here } from '../../../app/app-store';
import { act, call } from '../../../app/bridge';
import { useReview } from '../review-store';
import type { ShownFile } from '../shown';
import { useViewed } from '../viewed';
import { reachesEnd } from './lines';
import { isLink } from './remarks';

export interface Loaded {
  /** This is absent if there is a `problem`. */
  body?: FileBody;
  problem?: Problem;
  /** This is there if the file has lines to draw. */
  diff?: FileDiffMetadata;
  /** Whether the file has lines outside its hunks. */
  hasMore?: boolean;
}

/** The first request fills the screen. The later ones are larger, because each has the whole list laid out again. */
const PAGES = { first: 32, later: 120, behind: 4 };

/** What is known of each file's diff, by the file's key. */
export const useBodies = create<{ bodies: ReadonlyMap<string, Loaded> }>(() => ({ bodies: new Map() }));
let asked = new Set<string>();

function parse(file: ShownFile, body: FileBody): Loaded {
  const { key, path, from, to } = file;
  if (body.kind !== 'text' || !body.hunks) return { body };
  // A link's target never ends in a newline, so saying so would only be noise.
  const hunks = isLink(file) ? body.hunks.replaceAll(/^\\ .*\n/gm, '') : body.hunks;
  const parsed = processFile(`--- a\n+++ a\n${hunks}`, { cacheKey: key });
  if (!parsed) return { body };
  const type = from && to ? 'change' : to ? 'new' : 'deleted';
  const isPartial = parsed.hunks.length > 1 || (parsed.hunks[0]?.collapsedBefore ?? 0) > 0 || !reachesEnd(parsed);
  const diff = { ...parsed, isPartial, name: path, type, prevObjectId: from?.id, newObjectId: to?.id } as const;
  return { body, diff, hasMore: isPartial };
}

/** With `again`, files that were asked for before are asked for once more, and long diffs are sent whole. */
export async function loadBodies(wanted: readonly ShownFile[], again = false): Promise<void> {
  const own = asked;
  const files = wanted.filter(({ key }) => again || !own.has(key));
  if (files.length === 0) return;
  for (const { key } of files) own.add(key);
  const pairs = files.map(({ from, to }) => ({ from: from?.id ?? null, to: to?.id ?? null }));
  const answer = await call('review.bodies', { ...here(), pairs, whole: again });
  if (own !== asked) return;
  const loaded = files.map((file, index): [string, Loaded] => [
    file.key,
    answer.ok ? parse(file, answer.value[index] as FileBody) : { problem: answer.problem },
  ]);
  useBodies.setState(({ bodies }) => ({ bodies: new Map([...bodies, ...loaded]) }));
}

export function forgetBodies(): void {
  asked = new Set();
  useBodies.setState({ bodies: new Map() });
}

/** Returns the files in the order in which the reader is likely to need them. Viewed files are folded, so they come last. */
function fromReader(files: readonly ShownFile[]): ShownFile[] {
  const { fileId } = useReview.getState();
  const { viewed } = useViewed.getState();
  const at = Math.max(0, files.findIndex(({ id }) => id === fileId) - PAGES.behind);
  const ordered = [...files.slice(at), ...files.slice(0, at).reverse()];
  const isFolded = ({ id, key }: ShownFile): boolean => id !== fileId && viewed.has(key);
  return [...ordered.filter((file) => !isFolded(file)), ...ordered.filter(isFolded)];
}

/** Loads the files around the reader at once, and more while the window is idle. Find needs them all. */
export function useLoading(files: readonly ShownFile[], wantsAll: boolean): void {
  useEffect(() => {
    let isWanted = true;
    function loadNear(): Promise<void> {
      const near = fromReader(files).slice(0, PAGES.first);
      // Waiting until half of them are missing spares a request for each step from file to file.
      const isNeeded = near.slice(0, PAGES.first / 2).some(({ key }) => !asked.has(key));
      return loadBodies(isNeeded ? near : []);
    }
    async function loadAhead(): Promise<void> {
      await loadNear();
      while (isWanted) {
        await new Promise((resolve) => requestIdleCallback(resolve));
        const missing = fromReader(files)
          .slice(0, wantsAll ? undefined : PAGES.later)
          .filter(({ key }) => !asked.has(key));
        if (!isWanted || missing.length === 0) return;
        await loadBodies(missing.slice(0, PAGES.later));
      }
    }
    void loadAhead();
    const stops = [
      useReview.subscribe((now, before) => void (now.fileId !== before.fileId && loadNear())),
      useViewed.subscribe(() => void loadNear()),
    ];
    return () => {
      isWanted = false;
      for (const stop of stops) stop();
    };
  }, [files, wantsAll]);
}

/** Fetches both versions of a file, from which the diff library takes more context. */
export async function loadVersions(diff: FileDiffMetadata): Promise<{ oldFile: FileContents; newFile: FileContents }> {
  const read = async (id = ''): Promise<FileContents> => {
    const answer = await act('review.text', { ...here(), id });
    if (!answer.ok) throw new Error(answer.problem.message);
    return { name: diff.name, contents: answer.value };
  };
  const [oldFile, newFile] = await Promise.all([read(diff.prevObjectId), read(diff.newObjectId)]);
  return { oldFile, newFile };
}
