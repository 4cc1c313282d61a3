import { ProblemError } from '../../src-shared/problem';
import { listSome } from '../../src-shared/text';
import type { Reach } from './file-operations';

export function missing(path: string): ProblemError {
  return new ProblemError(`${path} does not exist. Use glob to find the right path.`);
}

export function refuseIfSealed({ only }: Reach): void {
  if (only)
    throw new ProblemError(`This run is sealed. It can only read these files: ${listSome(only, 20) || 'none'}.`);
}
