import { z } from 'zod';
import { parseJson } from '../../../common/parse-json';
import type { Job } from '../protocol';

const callSchema = z.strictObject({ name: z.string(), arguments: z.record(z.string(), z.unknown()) });

/** Small models often leave out the marks around a call. A reply counts as a call only if it holds nothing else. */
export function bareCall(text: string, tools: Job['tools']): { functionName: string; params: object } | null {
  const call = callSchema.safeParse(parseJson(text)).data;
  return call && tools.some(({ name }) => name === call.name)
    ? { functionName: call.name, params: call.arguments }
    : null;
}
