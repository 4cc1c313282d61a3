import { sep } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { bestMatches, type Candidate, candidate } from '../../../src-shared/best-matches';
import { requireFolder } from '../../orchestrator/projects/require-folder';
import { ripgrep } from '../../workspaces/local/ripgrep';

const FRESH_MS = 3000;
/** How long a key press waits for a new listing when there is an older one to fall back on. */
const PATIENCE_MS = 100;
const SUGGESTIONS = 20;

interface Listing {
  project: string;
  known: Candidate[] | null;
  /** The listing that is being made, or null when none is. */
  coming: Promise<Candidate[]> | null;
  at: number;
}

/** Lists the paths of the project that was last asked about, without those that the project ignores. */
export class PathIndex {
  #listing: Listing | null = null;

  async complete(project: string, query: string): Promise<string[]> {
    return bestMatches(await this.#paths(project), query, SUGGESTIONS);
  }

  async endingIn(project: string, end: string): Promise<string[]> {
    return (await this.#paths(project)).filter(({ text }) => text.endsWith(`/${end}`)).map(({ text }) => text);
  }

  async #paths(project: string): Promise<Candidate[]> {
    if (this.#listing?.project !== project) this.#listing = { project, known: null, coming: null, at: 0 };
    const listing = this.#listing;
    if (listing.known && (listing.coming || Date.now() - listing.at < FRESH_MS)) return listing.known;
    listing.coming ??= list(project)
      .then((paths) => (listing.known = paths))
      .finally(() => Object.assign(listing, { coming: null, at: Date.now() }));
    return listing.known ? Promise.race([listing.coming, setTimeout(PATIENCE_MS, listing.known)]) : listing.coming;
  }
}

async function list(project: string): Promise<Candidate[]> {
  const { output } = await ripgrep({ real: requireFolder(project) }, ['--files'], [''], new AbortController().signal);
  const files = output
    .replaceAll(sep, '/')
    .split('\0')
    .slice(0, -1)
    .map((path) => path.slice('./'.length));
  const folders = new Set<string>();
  for (const file of files) {
    for (let end = file.lastIndexOf('/'); end > 0; end = file.lastIndexOf('/', end - 1)) {
      const folder = file.slice(0, end + 1);
      if (folders.has(folder)) break;
      folders.add(folder);
    }
  }
  return [...[...folders].sort(), ...files.sort()].map(candidate);
}
