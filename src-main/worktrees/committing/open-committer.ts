import type { CommitFailure } from '../../../src-shared/log/commits';
import { type ManagedFolder, withFiles } from '../apply/landing';
import type { Committer } from './committer';
import { patchOf, planSeries } from './plan';
import { readWork } from './read-work';
import { findRepository, type Repository } from './repository';
import { commitSeries } from './series';
import { settle } from './settle';

const INTERRUPTED: CommitFailure = {
  cause: 'interrupted',
  message: 'Muster closed before git had made the commit. Commit again.',
  output: '',
};

export function openCommitter(withFolder: <T>(job: (folder: ManagedFolder) => Promise<T>) => Promise<T>): Committer {
  const withRepository = <T>(job: (repository: Repository, folder: ManagedFolder) => Promise<T>): Promise<T> =>
    withFolder(async (folder) => job(await findRepository(folder.store, folder.layout), folder));
  return {
    top: () => withRepository(({ layout }) => Promise.resolve(layout.root)),
    read: (git, head, work) =>
      withRepository(async (repository, folder) => {
        const { layout } = repository;
        const reading = await withFiles(folder, () => readWork(repository, git, head, work));
        return {
          plan: async (choices) =>
            (await planSeries(layout, reading, choices)).map(({ files, pieces, leftOut }) => ({
              files,
              pieces,
              leftOut,
            })),
          async diff(choices, path) {
            const plan = (await planSeries(layout, reading, choices)).at(-1);
            return plan ? patchOf(layout, plan, path) : '';
          },
        };
      }),
    commit: (series) =>
      withRepository((repository, folder) => withFiles(folder, () => commitSeries(repository, series), series.signal)),
    settle: (attempt, { asUser, scratch }) =>
      withRepository((repository) =>
        asUser(repository.layout.root, undefined, (git) =>
          settle(repository, git, attempt, { scratch, failure: INTERRUPTED }),
        ),
      ),
  };
}
