import { ProblemError } from '../../src-shared/problem';

/** Says why the file of an agent, a skill or a command does not load. */
export class DefinitionError extends ProblemError {
  readonly line: number | null;

  constructor(line: number | null, cause: string) {
    super(line === null ? cause : `Line ${line}: ${cause}`);
    this.line = line;
  }
}

/** Notes a fault that leaves the definition usable. */
export type Warn = (warning: string) => void;
