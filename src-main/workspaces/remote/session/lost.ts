import { ProblemError } from '../../../../src-shared/problem';

/** A workspace on another machine is gone, or out of reach. */
export class MachineLost extends ProblemError {
  constructor(machine: string, cause: string) {
    super(`Muster lost its workspace on ${machine}. ${cause}`, 'machines');
  }
}

/** The machine ended Muster's work there while they were out of touch, as it does when this computer sleeps. */
export class LeaseRanOut extends MachineLost {
  constructor(machine: string) {
    super(machine, 'The machine restarted, or it had not heard from Muster for too long and ended what ran there.');
  }
}
