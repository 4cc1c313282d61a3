import { type ChatWrapper, LlamaChat, type LlamaContext, type LlamaContextSequence } from 'node-llama-cpp';
import { z } from 'zod';
import type { Reply } from '../../../../src-shared/log/messages';
import type { Thinking } from '../../../../src-shared/settings/settings';
import { parseJson } from '../../../common/parse-json';
import { newCallId } from '../../requests/call-deltas';
import type { Job, Outcome } from '../protocol';
import { constrain } from './constrain';
import { documenting } from './format';
import { chatHistoryOf } from './history';
import type { Sequences } from './sequences';

export interface Loaded {
  context: LlamaContext;
  format: ChatWrapper;
  sequences: Sequences<LlamaContextSequence>;
}

interface Listener {
  signal: AbortSignal;
  onStart(input: number): void;
  onDelta(kind: 'text' | 'thinking', text: string): void;
}

const THOUGHT_TOKENS: Record<Thinking, number> = { off: 0, low: 512, medium: 2048, high: 8192 };
const SHORTEST_REPLY = 128;
const LONGEST_REPLY = 16_384;
/** Some room is kept free, because the library silently drops the start of the conversation from a full context. */
const MARGIN = 64;
const MOST_CALLS = 16;
const SAMPLING = { temperature: 0.6, topK: 20, topP: 0.95, repeatPenalty: false } as const;

const callSchema = z.strictObject({ name: z.string(), arguments: z.record(z.string(), z.unknown()) });

/** Small models often leave out the marks around a call. A reply counts as a call only if it holds nothing else. */
function bareCall(text: string, tools: Job['tools']): { functionName: string; params: object } | null {
  const call = callSchema.safeParse(parseJson(text)).data;
  return call && tools.some(({ name }) => name === call.name)
    ? { functionName: call.name, params: call.arguments }
    : null;
}

export async function generate({ context, format, sequences }: Loaded, job: Job, listener: Listener): Promise<Outcome> {
  const { signal } = listener;
  const chatHistory = chatHistoryOf(job);
  const chatWrapper = documenting(format, job.tools);
  const prompt = chatWrapper.generateContextState({ chatHistory }).contextText.tokenize(context.model.tokenizer);
  const room = context.contextSize - prompt.length - MARGIN;
  if (room < SHORTEST_REPLY) return { kind: 'overflow', tokens: prompt.length };

  // A sequence that holds another conversation is worth keeping, so the tokens that it would lose lower its score.
  using lease = await sequences.take(
    job.urgent,
    (sequence) => 2 * sequence.compareContextTokens(prompt).firstDifferentIndex - sequence.nextTokenIndex,
    signal,
  );
  const sequence = lease.item;
  listener.onStart(prompt.length);
  using tools = constrain(sequence, format, job.tools, signal);
  using chat = new LlamaChat({ contextSequence: sequence, chatWrapper, autoDisposeSequence: false });
  const before = sequence.tokenMeter.usedOutputTokens;
  const written = { text: '', thinking: '' };
  const { functionCalls = [], metadata } = await chat.generateResponse(chatHistory, {
    ...SAMPLING,
    signal,
    functions: tools.functions,
    maxParallelFunctionCalls: MOST_CALLS,
    maxTokens: Math.min(room, LONGEST_REPLY),
    contextShift: { size: 1 },
    budgets: { thoughtTokens: Math.min(THOUGHT_TOKENS[job.thinking], Math.floor(room / 2)) },
    onResponseChunk({ segmentType, text }) {
      const kind = segmentType === 'thought' ? 'thinking' : 'text';
      written[kind] += text;
      if (text) listener.onDelta(kind, text);
    },
  });

  const bare = functionCalls.length === 0 ? bareCall(written.text, job.tools) : null;
  const reply: Reply = {
    ...written,
    ...(bare && { text: '' }),
    toolCalls: (bare ? [bare] : functionCalls).map(({ functionName, params }) => ({
      id: newCallId(),
      name: functionName,
      args: z.record(z.string(), z.unknown()).parse(params),
    })),
    stop: metadata.stopReason === 'maxTokens' ? 'length' : 'end',
    model: job.model,
    usage: { inputTokens: prompt.length, outputTokens: sequence.tokenMeter.usedOutputTokens - before, costUsd: 0 },
  };
  return { kind: 'reply', reply };
}
