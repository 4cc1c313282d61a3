import type { ContentBlock, ConverseStreamCommandInput, Message } from '@aws-sdk/client-bedrock-runtime';

function asText(block: ContentBlock): ContentBlock[] {
  const { toolUse, toolResult } = block;
  if (toolUse) return [{ text: `[Called ${toolUse.name} with ${JSON.stringify(toolUse.input)}]` }];
  if (!toolResult) return [block];
  return (toolResult.content ?? []).map(({ text, image }) => (image ? { image } : { text: `[Result]\n${text}` }));
}

/** Bedrock refuses two messages in a row from one side, and past tool calls in a request that offers no tools. */
export function withAcceptedHistory(input: ConverseStreamCommandInput): ConverseStreamCommandInput {
  const messages: Message[] = [];
  for (const { role, content = [] } of input.messages ?? []) {
    const blocks = input.toolConfig ? content : content.flatMap(asText);
    const last = messages.at(-1);
    if (last && last.role === role) last.content?.push(...blocks);
    else messages.push({ role, content: [...blocks] });
  }
  return { ...input, messages };
}
