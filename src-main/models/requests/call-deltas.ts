import { randomBytes } from 'node:crypto';
import { parseJson } from '../../common/parse-json';

interface CallDelta {
  index?: number | null;
  id?: string | null;
  function?: { name?: string | null; arguments?: unknown } | null;
}

interface Call {
  /** The index and id that the server gave the call. */
  index: CallDelta['index'];
  id: CallDelta['id'];
  name: string;
  json: string;
}

export function newCallId(): string {
  return `call_${randomBytes(9).toString('hex')}`;
}

function isWhole(json: string): boolean {
  return json.trimEnd().endsWith('}') && parseJson(json) !== undefined;
}

function continuedBy(calls: readonly Call[], { index, id }: CallDelta, name: string, json: string): Call | undefined {
  const atIndex = calls.filter((call) => typeof index !== 'number' || call.index === index);
  const sameId = id ? atIndex.findLast((call) => call.id === id) : undefined;
  const call = sameId ?? atIndex.at(-1);
  if (!name || !call?.name) return call;
  if (name !== call.name || (id && !sameId)) return undefined;
  // Some servers repeat the name in every delta, so a name starts a new call only once the arguments are whole.
  return isWhole(call.json) && (json.trim() || !id) ? undefined : call;
}

/**
 * OpenAI-compatible servers give every call index 0, or no index, or no id, or arguments that are already parsed.
 * The returned function corrects each chunk of one reply in place, before the library reads it.
 */
export function callDeltaRepairer(): (chunk: unknown) => void {
  const calls: Call[] = [];
  return (chunk) => {
    const { choices } = (chunk ?? {}) as { choices?: { delta?: { tool_calls?: CallDelta[] } }[] };
    for (const delta of choices?.[0]?.delta?.tool_calls ?? []) {
      const name = delta.function?.name ?? '';
      const args = delta.function?.arguments ?? '';
      const json = typeof args === 'string' ? args : JSON.stringify(args);
      const earlier = continuedBy(calls, delta, name, json);
      const call = earlier ?? { index: delta.index, id: delta.id, name, json: '' };
      if (earlier) delta.id = undefined;
      else {
        if (!delta.id || calls.some(({ id }) => id === delta.id)) delta.id = newCallId();
        calls.push(call);
      }
      call.name ||= name;
      call.json += json;
      delta.index = calls.indexOf(call);
      delta.function = { name, arguments: json };
    }
  };
}
