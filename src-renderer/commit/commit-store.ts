import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import type { CommitChange } from '../../src-shared/commits';
import type { Request } from '../../src-shared/ipc';
import type { CommitFailure } from '../../src-shared/log/commits';
import { call } from '../app/bridge';
import { savedByConversation } from '../app/saved-by-conversation';

export interface Failure extends CommitFailure {
  /** How many commits were made before it, and how many were asked for. */
  made: number;
  asked: number;
}

interface CommitStore {
  isOneCommit: boolean;
  /** The files that the user has unticked, by change. */
  unticked: Record<string, string[]>;
  /** These four are by conversation, and stay when the dialog is closed. */
  includes: Record<string, string[]>;
  whole: Record<string, string[]>;
  underWay: Record<string, boolean>;
  failures: Record<string, Failure | undefined>;
}

export const useCommits = create<CommitStore>()(
  persist(
    (): CommitStore => ({
      isOneCommit: false,
      unticked: {},
      includes: {},
      whole: {},
      underWay: {},
      failures: {},
    }),
    { name: 'commits', partialize: ({ isOneCommit }) => ({ isOneCommit }) },
  ),
);

/** The messages that the user has written or edited, by change. No draft replaces one. */
export const useWritten = savedByConversation<Record<string, string> | undefined>('commit-messages');

export function writeMessage(conversationId: string, changeId: string, message: string): void {
  useWritten.setState((all) => ({ [conversationId]: { ...all[conversationId], [changeId]: message } }));
}

function without<Value>(values: Record<string, Value>, keys: readonly string[]): Record<string, Value> {
  return Object.fromEntries(Object.entries(values).filter(([key]) => !keys.includes(key)));
}

type ByKey = Exclude<keyof CommitStore, 'isOneCommit'>;

export function keep<Part extends ByKey>(part: Part, key: string, value: CommitStore[Part][string]): void {
  useCommits.setState((state) => ({ [part]: { ...state[part], [key]: value } }));
}

export function forget(part: ByKey, keys: readonly string[]): void {
  useCommits.setState((state) => ({ [part]: without<unknown>(state[part], keys) }));
}

/**
 * Returns whether all the commits were made, and the ids of the changes that were. The changes are those of the
 * request's commits, in the same order.
 */
export async function makeCommits(
  request: Request<'commit.make'>,
  changes: readonly CommitChange[],
): Promise<{ isDone: boolean; done: string[] }> {
  const { conversationId, commits } = request;
  keep('underWay', conversationId, true);
  forget('failures', [conversationId]);
  const result = await call('commit.make', request);
  const { made, failure } = result.ok
    ? result.value
    : { made: [], failure: { cause: 'git', message: result.problem.message, output: '' } as const };
  const entries = new Set(made.flatMap(({ pieces }) => pieces.map(({ id }) => id)));
  const done = changes.filter(({ pieces }) => pieces.some(({ id }) => entries.has(id))).map(({ id }) => id);
  useWritten.setState((all) => ({ [conversationId]: without(all[conversationId] ?? {}, done) }));
  forget('unticked', done);
  if (failure) keep('failures', conversationId, { ...failure, made: made.length, asked: commits.length });
  else for (const part of ['includes', 'whole'] as const) forget(part, [conversationId]);
  forget('underWay', [conversationId]);
  return { isDone: !failure, done };
}
