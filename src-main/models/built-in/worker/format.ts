import {
  type ChatHistoryItem,
  ChatWrapper,
  type GbnfJsonSchema,
  JinjaTemplateChatWrapper,
  type LlamaModel,
  QwenChatWrapper,
  resolveChatWrapper,
} from 'node-llama-cpp';
import type { Job } from '../protocol';

type ContextOptions = Parameters<ChatWrapper['generateContextState']>[0];

interface Schema {
  description?: string;
  properties?: Record<string, Schema>;
  required?: string[];
  items?: Schema;
}

/**
 * Returns the model's own chat format. If a ChatML template says nothing of tools, the library falls back on a syntax
 * that no model was trained on. Such models have mostly seen `<tool_call>`, so they get Qwen's format instead.
 */
export function formatOf(model: LlamaModel): ChatWrapper {
  const own = resolveChatWrapper(model, { warningLogs: false });
  const knowsTools = own.settings.functions.call.prefix !== ChatWrapper.defaultSettings.functions.call.prefix;
  const template = model.fileInfo.metadata.tokenizer.chat_template;
  if (knowsTools || !template?.includes('<|im_start|>')) return own;
  return withPreamble(new QwenChatWrapper(), preambleOf(template));
}

/** Returns what a ChatML template writes before every system prompt. A model trained with it does worse without it. */
function preambleOf(template: string): string {
  const chatHistory: ChatHistoryItem[] = [
    { type: 'system', text: 'PROMPT' },
    { type: 'user', text: 'Hello' },
  ];
  try {
    const { contextText } = new JinjaTemplateChatWrapper({ template }).generateContextState({ chatHistory });
    return /<\|im_start\|>system\n(.*?)PROMPT/s.exec(contextText.toString())?.[1] ?? '';
  } catch {
    // The library cannot read every template.
    return '';
  }
}

function withPreamble(format: ChatWrapper, preamble: string): ChatWrapper {
  const prefixed = (item: ChatHistoryItem): ChatHistoryItem =>
    item.type === 'system' && typeof item.text === 'string' ? { ...item, text: preamble + item.text } : item;
  return handing(format, (options) => ({ ...options, chatHistory: options.chatHistory.map(prefixed) }));
}

/** Wraps a format so that `change` rewrites the options that it is given. */
function handing(format: ChatWrapper, change: (options: ContextOptions) => ContextOptions): ChatWrapper {
  const changed = Object.create(format) as ChatWrapper;
  changed.generateContextState = (options) => format.generateContextState(change(options));
  return changed;
}

/** Some formats show a schema as a type in which every field looks required, and the model then fills them all. */
function markOptional(schema: Schema): Schema {
  const { properties, required = [], items } = schema;
  const fields = Object.entries(properties ?? {}).map(([name, field]): [string, Schema] => [
    name,
    markOptional(
      required.includes(name) ? field : { ...field, description: `Optional. ${field.description ?? ''}`.trim() },
    ),
  ]);
  return {
    ...schema,
    ...(properties && { properties: Object.fromEntries(fields) }),
    ...(items && { items: markOptional(items) }),
  };
}

/** Wraps a format so that it shows the model these tools' own schemas, whatever functions it is given. */
export function documenting(format: ChatWrapper, tools: Job['tools']): ChatWrapper {
  const availableFunctions = Object.fromEntries(
    tools.map(({ name, description, parameters }) => [
      name,
      { description, params: markOptional(parameters) as GbnfJsonSchema },
    ]),
  );
  return handing(format, (options) => ({ ...options, availableFunctions }));
}
