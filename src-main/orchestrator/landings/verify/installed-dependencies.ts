import { existsSync } from 'node:fs';
import { join, posix } from 'node:path';
import type { Change } from '../../../../src-shared/log/changes';
import { VENV_FOLDERS } from '../../../worktrees/snapshots/listing';
import type { ProjectFolder } from '../../../worktrees/worktrees';

/** These languages install their packages in the project. `requirement` matches one dependency in a manifest. */
const LANGUAGES = [
  {
    manifest: /^package\.json$/,
    installs: ['node_modules'],
    requirement:
      /"(?!version"|node"|npm"|pnpm"|yarn")[^"]+"\s*:\s*"([~^<>=]*\d|\*"|latest"|(workspace|npm|file|link|catalog|github):)[^"]*"?/g,
  },
  {
    manifest: /^pyproject\.toml$/,
    installs: VENV_FOLDERS,
    requirement:
      /"[a-z][\w.[\],-]*\s*[<>=~!]=?\s*\d[^"]*"|^(?!version|python|requires|target|min)[\w-]+\s*=\s*"[~^>=]+\d[^"]*"/gi,
  },
  { manifest: /^requirements.*\.txt$/, installs: VENV_FOLDERS, requirement: /^[a-z][^\s#]*/gi },
];

/**
 * Returns the manifests in which a change removes a dependency or alters its version, while the user's own install,
 * which a workspace borrows, still has the old one. A pass with that install says nothing about the changed project.
 */
export async function outdatedManifests(folder: ProjectFolder, change: Change): Promise<string[]> {
  const outdated = [];
  for (const { path, status } of await folder.files(change)) {
    const language = LANGUAGES.find(({ manifest }) => manifest.test(posix.basename(path)));
    const dirs = ['.', posix.dirname(path)].map((dir) => join(folder.dir, dir));
    if (status !== 'modified' || !language) continue;
    if (!dirs.some((dir) => language.installs.some((name) => existsSync(join(dir, name))))) continue;
    const lines = (await folder.diff(change, path)).split('\n');
    const declared = (sign: string): Set<string> =>
      new Set(
        lines.flatMap((line) => (line.startsWith(sign) ? (line.slice(1).match(language.requirement) ?? []) : [])),
      );
    if (!declared('-').isSubsetOf(declared('+'))) outdated.push(path);
  }
  return outdated;
}
