import { useEffect, useMemo, useState } from 'react';
import { create } from 'zustand';
import type { Result } from '../../../../src-shared/ipc';
import type { Work } from '../../../../src-shared/review';
import { here } from '../../../app/app-store';
import { call } from '../../../app/bridge';
import { byTreeOrder } from '../list/file-tree';
import type { ShownFile } from '../shown';

export type Listing = Result<readonly ShownFile[]>;

/** Trees never change, so the files of some work are asked for once. */
export const useListings = create<{ listings: ReadonlyMap<string, Listing> }>(() => ({ listings: new Map() }));
const asked = new Map<string, Promise<Listing>>();
const keys = new WeakMap<readonly Work[], string>();

export function keyOf(work: readonly Work[]): string {
  const key = keys.get(work) ?? JSON.stringify(work);
  keys.set(work, key);
  return key;
}

async function ask(work: readonly Work[]): Promise<Listing> {
  const answer = await call('review.files', { ...here(), work: [...work] });
  if (!answer.ok) return answer;
  const files = answer.value.map((file) => {
    const versions = [file.from, file.to].map((version) => (version ? version.mode + version.id : ''));
    return { ...file, key: [...versions, file.path].join(' ') };
  });
  return { ok: true, value: files.sort(byTreeOrder) };
}

/** The answers arrive together, so that listing a hundred changes draws the screen once. */
export async function loadListings(all: readonly (readonly Work[])[]): Promise<Listing[]> {
  const answers = await Promise.all(
    all.map(async (work): Promise<[string, Listing]> => {
      const answer = asked.get(keyOf(work)) ?? ask(work);
      asked.set(keyOf(work), answer);
      return [keyOf(work), await answer];
    }),
  );
  const { listings } = useListings.getState();
  const fresh = answers.filter(([key, answer]) => asked.has(key) && listings.get(key) !== answer);
  if (fresh.length > 0) useListings.setState({ listings: new Map([...listings, ...fresh]) });
  return answers.map(([, answer]) => answer);
}

export function retryListing(work: readonly Work[]): Promise<unknown> {
  asked.delete(keyOf(work));
  return loadListings([work]);
}

export function forgetListings(): void {
  asked.clear();
  useListings.setState({ listings: new Map() });
}

/** Returns the files of a change's work. When the change gets other work, the old files stay until the new are known. */
export function useListing(changeId: string, work: readonly Work[] | undefined): Listing | undefined {
  const key = useMemo(() => work && keyOf(work), [work]);
  const listing = useListings(({ listings }) => (key === undefined ? undefined : listings.get(key)));
  const [last, setLast] = useState({ changeId, listing });
  if (listing && (listing !== last.listing || changeId !== last.changeId)) setLast({ changeId, listing });
  useEffect(() => {
    if (work && !listing) void loadListings([work]);
  }, [work, listing]);
  return listing ?? (last.changeId === changeId ? last.listing : undefined);
}
