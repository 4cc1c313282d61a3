import { z } from 'zod';

export const none = z.object({});
export const id = z.string().min(1).max(200);
export const text = z.string().trim().min(1, 'write something first');
export const inProject = z.object({ project: z.string().nullable() });
export const inConversation = z.object({ conversationId: id });
export const ofRun = inConversation.extend({ runId: id });

/** Ties a request's schema, which the main process checks, to the type of its response. */
export interface Command<Schema extends z.ZodType, Response> {
  schema: Schema;
  response?: Response;
}

export function command<Response = void>(): <Schema extends z.ZodType>(schema: Schema) => Command<Schema, Response> {
  return (schema) => ({ schema });
}
