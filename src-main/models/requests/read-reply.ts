import type { AssistantMessage, ToolCall as NativeCall } from '@earendil-works/pi-ai';
import { IMAGE_TOKENS, imagesOf, type Reply, type Usage } from '../../../src-shared/log/messages';
import { cutMiddle } from '../../../src-shared/text';
import { USUAL_CHARS_PER_TOKEN } from '../../../src-shared/tokens';
import { jsonSize } from '../../common/json-size';
import { parseJson } from '../../common/parse-json';
import type { StepRequest } from '../models';
import type { Target } from '../providers/catalogue';
import { newCallId } from './call-deltas';
import { textOf } from './replay';

const CUT_SHORT =
  'The reply reached its token limit in the middle of this call. Send it again with less in it, or split it up.';

function charsOf({ text, toolCalls }: Pick<Reply, 'text' | 'toolCalls'>): number {
  return toolCalls.reduce((sum, { args }) => sum + JSON.stringify(args).length, text.length);
}

export function estimateInput(request: StepRequest): number {
  return estimateText(request) + request.history.flatMap(imagesOf).length * IMAGE_TOKENS;
}

export function estimateText({ system, tools, history }: StepRequest): number {
  const chars = history.reduce(
    (sum, message) => sum + (message.role === 'assistant' ? charsOf(message.reply) : message.text.length),
    system.length + jsonSize(tools),
  );
  return Math.ceil(chars / USUAL_CHARS_PER_TOKEN);
}

/** Estimates the tokens that the server did not count, so that a budget holds for any server and any cut reply. */
function usageOf(
  { usage }: AssistantMessage,
  { info }: Target,
  estimate: Omit<Usage, 'costUsd'>,
  whole: boolean,
): Usage {
  const read = usage.input + usage.cacheRead + usage.cacheWrite;
  const inputTokens = read || estimate.inputTokens;
  const outputTokens = whole && usage.output > 0 ? usage.output : Math.max(usage.output, estimate.outputTokens);
  const { price } = info;
  const tokens = { inputTokens, outputTokens, ...(usage.cacheRead > 0 && { cachedTokens: usage.cacheRead }) };
  if (!price) return { ...tokens, costUsd: usage.cost.totalFromProvider ? usage.cost.total : null };
  const uncounted = (inputTokens - read) * price.input + (outputTokens - usage.output) * price.output;
  return { ...tokens, costUsd: usage.cost.total + uncounted / 1_000_000 };
}

/** Accepts arguments that were encoded as JSON twice, which the library refuses. `argumentsAsMeant` unwraps them. */
function acceptQuoted(call: NativeCall): void {
  if (call.argumentsError === undefined) return;
  const quoted = parseJson(call.argumentsError.split('Received arguments:\n')[1] ?? '');
  if (typeof quoted !== 'string' || !quoted.trimStart().startsWith('{') || parseJson(quoted) === undefined) return;
  call.arguments = { arguments: quoted };
  delete call.argumentsError;
}

function argsErrorOf(call: NativeCall, wasCut: boolean): string | undefined {
  // Arguments that were cut off may still parse, as a shorter command or half a file.
  if (wasCut) return CUT_SHORT;
  if (call.argumentsError !== undefined) return cutMiddle(call.argumentsError, 1000);
  const isObject = typeof call.arguments === 'object' && !Array.isArray(call.arguments);
  return isObject ? undefined : 'The arguments must be a JSON object.';
}

export function readReply(message: AssistantMessage, stop: Reply['stop'], target: Target, inputTokens: number): Reply {
  const { content } = message;
  const text = textOf(content);
  const thinking = content.flatMap((block) => (block.type === 'thinking' && block.thinking) || []).join('\n\n');
  const calls = content.filter((block) => block.type === 'toolCall');
  const written = charsOf({ text, toolCalls: calls.map((call) => ({ ...call, args: call.arguments })) });
  const outputTokens = Math.ceil((written + thinking.length) / USUAL_CHARS_PER_TOKEN);
  const whole = stop === 'end' || stop === 'length';
  const usage = usageOf(message, target, { inputTokens, outputTokens }, whole);
  const reply = { text, thinking, stop, model: target.info.ref, usage };
  if (!whole) return { ...reply, toolCalls: [] };

  const toolCalls = calls.map((call, index) => {
    acceptQuoted(call);
    const argsError = argsErrorOf(call, stop === 'length' && index === calls.length - 1);
    // The library's own message is changed too, so that its replay matches what the loop was given.
    if (argsError) call.arguments = {};
    if (!call.id || calls.findIndex(({ id }) => id === call.id) < index) call.id = newCallId();
    delete call.argumentsError;
    return { id: call.id, name: call.name, args: call.arguments, ...(argsError && { argsError }) };
  });
  return { ...reply, toolCalls, native: message };
}
