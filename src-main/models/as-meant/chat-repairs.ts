import type { AssistantMessage, Message, SimpleStreamOptions, ToolCall } from '@earendil-works/pi-ai';
import type { Target } from '../providers/catalogue';
import { callDeltaRepairer } from '../requests/call-deltas';

/** Google's documented stand-in for the signature of a call that was made elsewhere. */
const UNSIGNED = { google: { thought_signature: 'skip_thought_signature_validator' } };

type SignedCall = ToolCall & { extraContent?: unknown };
interface WireCall {
  extra_content?: unknown;
}

interface ChatRepairs {
  onProviderStreamEvent: NonNullable<SimpleStreamOptions['onProviderStreamEvent']>;
  onPayload: (payload: unknown) => void;
  /** Keeps the reply's signatures with its calls. */
  finish(message: AssistantMessage): void;
}

/**
 * Makes the hooks that one request to an OpenAI-compatible server needs besides the library. They repair the deltas of
 * calls, and send back the signature that Gemini puts in a call's `extra_content`, without which it refuses.
 */
export function chatRepairs({ model }: Target, history: readonly Message[]): ChatRepairs {
  const repair = callDeltaRepairer();
  const signatures = new Map<number, unknown>();
  const callsOf = ({ content }: AssistantMessage): SignedCall[] => content.filter((block) => block.type === 'toolCall');
  const past = history.flatMap((message) => (message.role === 'assistant' ? callsOf(message) : []));
  const demandsOne =
    past.some((call) => call.extraContent) ||
    (new URL(model.baseUrl).hostname.endsWith('.googleapis.com') && /gemini-(?![12])/.test(model.id));
  return {
    onProviderStreamEvent(chunk) {
      repair(chunk);
      const { choices } = (chunk ?? {}) as {
        choices?: { delta?: { tool_calls?: (WireCall & { index: number })[] } }[];
      };
      for (const { index, extra_content } of choices?.[0]?.delta?.tool_calls ?? [])
        if (extra_content) signatures.set(index, extra_content);
    },
    onPayload(payload) {
      if (!demandsOne) return;
      const { messages } = payload as { messages: { tool_calls?: WireCall[] }[] };
      const signed = past.values();
      for (const { tool_calls = [] } of messages)
        for (const [index, call] of tool_calls.entries())
          call.extra_content = signed.next().value?.extraContent ?? (index === 0 ? UNSIGNED : undefined);
    },
    finish(message) {
      for (const [index, call] of callsOf(message).entries())
        if (signatures.has(index)) call.extraContent = signatures.get(index);
    },
  };
}
