import type { Readable, Writable } from 'node:stream';

/** The script for `sh -c` that a link starts. It has no character that any login shell would read differently. */
export const BOOTSTRAP = 'read -r line && eval "$line"';

/** Muster shows that it is alive this often. */
export const BEAT_SECONDS = 5;
/** Another machine ends all of Muster's work there when it has not heard from Muster for this long. */
export const LEASE_SECONDS = 35;

/** The standard streams of one `sh -c BOOTSTRAP` on another machine. Disposing of it cuts it. */
export interface Link extends Disposable {
  input: Writable;
  output: Readable;
  /** Resolves when the link is over, with a sentence for the user on why, and on what to do if it never began. */
  ended: Promise<string>;
}

/** Somewhere that a shell can be started again and again: a server, or one pod. */
export interface Host extends AsyncDisposable {
  /** Starts a link. A failure is told by a rejection, or by the link's end. */
  connect(signal: AbortSignal): Promise<Link>;
  /** Resolves, with a sentence that names the cause, if the host is known to be gone for good. It never rejects. */
  readonly gone: Promise<string>;
}

/** In a pod, Muster keeps its files in this folder, which is an empty volume. */
export const POD_ROOT = '/muster';
/** A volume that the user mounts here keeps projects' files from one pod to the next. */
export const POD_CACHE = '/muster-cache';

/** A session's folder is there from its first link until it is closed, or until its lease runs out. */
export function sessionFolder(root: string, sessionId: string): string {
  return `${root}/sessions/${sessionId}`;
}
