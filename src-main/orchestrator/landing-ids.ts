import { z } from 'zod';

/** `unverified` is a landing that verify did not pass. `together` names its runs joined by `+`. */
const partsSchema = z.tuple([z.enum(['land', 'unverified', 'together', 'undo', 'turn']), z.string(), z.string()]);
type Parts = z.infer<typeof partsSchema>;

/** Names a landing in the store's journal, so that after a crash its outcome can still reach the right conversation. */
export function landingId(...[action, conversationId, runOrTurnId]: Parts): string {
  return `${action}-${conversationId}-${runOrTurnId}`;
}

export function readLandingId(id: string): Parts | undefined {
  return partsSchema.safeParse(id.split('-')).data;
}
