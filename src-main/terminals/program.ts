import { execFile } from 'node:child_process';
import { messageOf } from '../../src-shared/problem';
import { logSlow } from '../common/diagnostics';
import type { Environment } from './environment';

export interface Program {
  file: string;
  args: readonly string[];
  env?: Environment;
}

/** A program that a terminal starts on pipes, confined as its commands are. */
export interface SpawnedProgram extends Program {
  /** Keeps the program from writing to the terminal's folder. */
  readOnly?: boolean;
  state?: AgentState;
  /** The user's variables that the program does not get, unless the user has allowed them for the project. */
  withheld?: readonly string[];
  /** Marks a program that the user installs, and says what to do if it is not found. */
  whenMissing?: string | undefined;
}

/** Where an outside agent keeps its sign-in and its sessions. The agent sees these paths although they are hidden. */
export interface AgentState {
  /** The user's folders, and single files, which are read-only. */
  paths: readonly string[];
  /** Takes what the agent writes to those folders, for its next start. With null, that ends with the terminal. */
  keptIn: string | null;
  /** The only files in which the agent's writes reach the user. They hold tokens that rotate. */
  signIns?: readonly string[];
  /**
   * Set for an agent that saves a sign-in only by a rename, and refuses one that has a second hard link. It names the
   * new file with the prefix `temporary`.
   */
  renames?: { temporary: string } | undefined;
  /** The variable that tells the agent in which folder its first sign-in is. */
  signInVariable?: string | undefined;
  /** Files that are read-only if they exist, because a private copy would hold a token. */
  guarded?: readonly string[];
  /** Matches the names in the folders that the agent starts without. */
  sessions?: RegExp;
  /** The variables that move the folders, for a sandbox that cannot mount. Each names its folder, or the one above. */
  moves?: readonly { path: string; variable: string; namesParent: boolean }[];
  /** Set if the agent keeps its sign-in in the keychain of macOS, with what it needs to find and renew it there. */
  keychain?: { variables: Environment; locks: readonly string[] };
  /** Matches the variables of the agent's maker, which it gets from the login of another machine. */
  variables?: RegExp;
  /** What is weaker for this agent in any sandbox. */
  limits?: readonly string[];
}

const DEADLINE_MS = 30_000;

/** Runs a program to its end, and never rejects. `text` is its output, or its error message after a failure. */
export function runProgram({ file, args, env }: Program): Promise<{ ok: boolean; text: string }> {
  const began = performance.now();
  return new Promise<{ ok: boolean; text: string }>((resolve) => {
    execFile(file, args, { env, timeout: DEADLINE_MS, killSignal: 'SIGKILL', windowsHide: true }, (error, out, err) =>
      resolve(error ? { ok: false, text: err.trim() || error.message } : { ok: true, text: out.trim() }),
    );
  })
    .catch((error: unknown) => ({ ok: false, text: messageOf(error) }))
    .finally(() => logSlow('a helper program of the terminals', performance.now() - began));
}
