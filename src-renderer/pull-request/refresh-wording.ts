import type { Wording } from './pull-request-store';

function lastLine(text: string): string {
  return text.slice(text.lastIndexOf('\n') + 1);
}

/** Replaces what is left of an earlier draft. Of a description that the user has edited, that is the line on verify. */
export function refreshWording(now: Wording, earlier: Wording, fresh: Wording): Wording {
  return {
    title: now.title === earlier.title ? fresh.title : now.title,
    body: now.body === earlier.body ? fresh.body : now.body.replace(lastLine(earlier.body), () => lastLine(fresh.body)),
  };
}
