import type { ReviewReader } from '../../../src-shared/review';
import type { Layout } from '../paths';
import type { Store } from '../store/store';
import { bodiesOf, imageOf, textOf } from './bodies';
import { reviewFiles } from './review-files';

type WithFolder = <T>(job: (folder: { store: Store; layout: Layout }) => Promise<T>) => Promise<T>;

export function reviewReader(withFolder: WithFolder): ReviewReader {
  return {
    files: (work) => withFolder(({ store, layout }) => reviewFiles(store, layout, work)),
    bodies: (pairs, whole) => withFolder(({ store }) => bodiesOf(store, pairs, whole)),
    text: (id) => withFolder(({ store }) => textOf(store, id)),
    image: (id) => withFolder(({ store }) => imageOf(store, id)),
  };
}
