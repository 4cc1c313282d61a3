import { existsSync, lstatSync, readlinkSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { removeFileSync } from '../../common/held-files';
import type { Platform } from '../../common/platform';
import { realPath } from '../../common/real-path';
import { contains } from '../../common/within';
import type { Roots } from '../copies/copy-files';
import { canLink, leadsToFolder } from '../copies/links';
import { childrenOf, namesIn } from '../files';
import { toText } from '../paths';

const MOST_LINKS = 1000;

/**
 * Puts a link beside the worktree for all that lies beside the user's checkout, so that `../lib` is the same for both.
 * Links that an earlier call made, and that no longer fit, are removed.
 */
export function linkSiblings(platform: Platform, { checkout, root }: Roots, home: string): void {
  const [theirs, own] = [dirname(checkout), dirname(root)];
  for (const link of namesIn(own).map((name) => join(own, name))) {
    const isStale = (): boolean => resolve(readlinkSync(link)) !== join(theirs, basename(link)) || !existsSync(link);
    if (lstatSync(link).isSymbolicLink() && isStale()) removeFileSync(link);
  }
  if (theirs === dirname(theirs) || theirs === realPath(tmpdir())) return;
  const known = new Set([...namesIn(own), basename(checkout), '.git']);
  const names = (childrenOf(theirs, '') ?? []).map(({ name }) => toText(name)).slice(0, MOST_LINKS);
  for (const sibling of names.filter((name) => !known.has(name)).map((name) => join(theirs, name))) {
    const isLinkable = existsSync(sibling) && canLink(platform, sibling, leadsToFolder(sibling));
    // Only Windows heeds the type.
    if (isLinkable && !contains(sibling, home)) symlinkSync(sibling, join(own, basename(sibling)), 'junction');
  }
}
