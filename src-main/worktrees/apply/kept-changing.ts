import { ProblemError } from '../../../src-shared/problem';

/** Thrown when a landing wrote nothing, because the folder changed during each of its checks. */
export class KeptChangingError extends ProblemError {
  constructor() {
    super('The folder changed each time this was verified, so it has not landed. Land it when the edits have stopped.');
  }
}
