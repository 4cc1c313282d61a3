import type { Reply } from '../../../src-shared/log/messages';
import type { Settings } from '../../../src-shared/settings/settings';
import type { StepRequest } from '../models';

/** The one argument of the model's process, as JSON. */
export interface LoadOptions extends Omit<Settings['builtin'], 'files'> {
  path: string;
}

export type Job = Pick<StepRequest, 'model' | 'thinking' | 'system' | 'history' | 'tools' | 'urgent'>;

export type Outcome =
  | { kind: 'reply'; reply: Reply }
  | { kind: 'overflow'; tokens: number }
  | { kind: 'failed'; message: string };

export type ToWorker = { type: 'step'; id: number; job: Job } | { type: 'abort'; id: number };

export type FromWorker =
  | { type: 'loaded'; contextWindow: number }
  /** The model could not be loaded, so no step will be answered. */
  | { type: 'unusable'; message: string }
  /** `input` is the length of the prompt in tokens. */
  | { type: 'started'; id: number; input: number }
  | { type: 'delta'; id: number; kind: 'text' | 'thinking'; text: string }
  | { type: 'ended'; id: number; outcome: Outcome };
