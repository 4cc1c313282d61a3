import type { AssistantMessage, JsonObject } from '@earendil-works/pi-ai';
import type { Reply, ToolCall } from '../../../src-shared/log/messages';
import type { StepRequest, StepResult } from '../models';
import { argumentsAsMeant, toolNamed } from './arguments';
import { splitThinking, thinkingRouter } from './thinking';
import { takeWrittenCalls } from './written-calls';

/** Every reply passes through here before anything checks it, so the rest of Muster sees only well-formed replies. */
export async function takeAsMeant(
  request: StepRequest,
  step: (request: StepRequest) => Promise<StepResult>,
): Promise<StepResult> {
  const newRouter = (): StepRequest['onDelta'] => thinkingRouter((kind, text) => request.onDelta(kind, text));
  let route = newRouter();
  const result = await step({
    ...request,
    onDelta: (kind, text) => route(kind, text),
    onRetry(retry) {
      route = newRouter();
      request.onRetry(retry);
    },
  });
  return { ...result, reply: replyAsMeant(result.reply, request) };
}

function replyAsMeant(reply: Reply, request: StepRequest): Reply {
  const split = splitThinking(reply.text);
  const mayHoldCalls = reply.toolCalls.length === 0 && (reply.stop === 'end' || reply.stop === 'length');
  const thinking = [reply.thinking, split.thinking].filter(Boolean).join('\n\n');
  const written = mayHoldCalls ? takeWrittenCalls(split.text, request) : null;
  const text = written?.text ?? split.text;
  // Qwen often makes its call before it has closed its reasoning, and then the reply is empty.
  const endsInReasoning = mayHoldCalls && reply.stop === 'end' && !split.text.trim();
  const calls = (endsInReasoning ? takeWrittenCalls(thinking, request) : written)?.calls ?? [];
  const isChanged = text !== reply.text || calls.length > 0;
  return {
    ...reply,
    text,
    thinking,
    toolCalls: [...reply.toolCalls, ...calls].map((call) => callAsMeant(call, request.tools)),
    ...(reply.native !== undefined && isChanged && { native: rewritten(reply.native, text, calls) }),
  };
}

function callAsMeant(call: ToolCall, tools: StepRequest['tools']): ToolCall {
  const tool = toolNamed(call.name, tools);
  return tool ? { ...call, name: tool.name, args: argumentsAsMeant(call.args, tool) } : call;
}

/** Rewrites the library's own message as the model should have written it, and keeps its signatures. */
function rewritten(native: unknown, text: string, calls: readonly ToolCall[]): AssistantMessage {
  const message = native as AssistantMessage;
  const content: AssistantMessage['content'] = [
    ...message.content.filter(({ type }) => type === 'thinking'),
    ...(text ? [{ type: 'text', text } as const] : []),
    ...message.content.filter(({ type }) => type === 'toolCall'),
    ...calls.map(({ id, name, args }) => ({ type: 'toolCall', id, name, arguments: args as JsonObject }) as const),
  ];
  return { ...message, content };
}
