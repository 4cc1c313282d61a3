import { z } from 'zod';
import type { Proposed } from './forge-page';
import type { Gh } from './gh';

const repositorySchema = z.object({
  nameWithOwner: z.string(),
  url: z.url(),
  defaultBranchRef: z.object({ name: z.string() }).nullable(),
});
export type Repository = z.infer<typeof repositorySchema>;

const listedSchema = z.object({
  number: z.number(),
  url: z.url({ protocol: /^https?$/ }),
  title: z.string(),
  body: z.string(),
  baseRefName: z.string(),
  headRepositoryOwner: z.object({ login: z.string() }).nullable(),
});

export interface Opened extends Omit<Proposed, 'head'> {
  number: number;
  url: string;
  existed: boolean;
}

/** Returns the repository that `gh` opens this folder's pull requests in. For a fork, that is usually its upstream. */
export async function baseRepository(gh: Gh): Promise<Repository> {
  const fields = repositorySchema.keyof().options.join();
  return repositorySchema.parse(JSON.parse(await gh(['repo', 'view', `--json=${fields}`])));
}

/** Whether a remote is on the repository's forge. A host with no dot, or with "github" in it, is an alias of ssh's. */
export function isOnForgeOf({ url }: Repository, { hostname }: URL): boolean {
  return hostname === new URL(url).hostname || !hostname.includes('.') || hostname.includes('github');
}

/** Opens a pull request for a branch in `owner`'s repository, or finds the one that is open, as on a second try. */
export async function openOnGitHub(
  gh: Gh,
  { url: repository, nameWithOwner }: Repository,
  owner: string,
  { head, base, title, body, isDraft }: Proposed & { isDraft: boolean },
): Promise<Opened> {
  const isOwner = (login = ''): boolean => login.toLowerCase() === owner.toLowerCase();
  const fields = listedSchema.keyof().options.join();
  const listed = await gh(['pr', 'list', `--repo=${repository}`, `--head=${head}`, '--state=open', `--json=${fields}`]);
  const known = z
    .array(listedSchema)
    .parse(JSON.parse(listed))
    .find(({ headRepositoryOwner }) => isOwner(headRepositoryOwner?.login));
  if (known) {
    const { number, url, baseRefName } = known;
    return { number, url, title: known.title, body: known.body, base: baseRefName, existed: true };
  }
  const from = isOwner(nameWithOwner.split('/')[0]) ? head : `${owner}:${head}`;
  const flags = [`--repo=${repository}`, `--head=${from}`, `--base=${base}`, `--title=${title}`, '--body-file=-'];
  const url = listedSchema.shape.url.parse((await gh(['pr', 'create', ...flags, `--draft=${isDraft}`], body)).trim());
  return { number: Number(url.split('/').at(-1)), url, title, body, base, existed: false };
}
