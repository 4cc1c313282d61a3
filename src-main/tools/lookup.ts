import { z } from 'zod';
import type { LogEvent } from '../../src-shared/log/events';
import { oneLine } from '../../src-shared/text';
import { defineTool, type Tool } from './tool';

/** An agent, a skill or an MCP tool that the model can look up. */
export interface Findable {
  kind: 'agent' | 'skill' | 'tool';
  name: string;
  description: string;
}

const NAME = 'lookup';
const MOST_OF_A_KIND = 8;
const FILLER = /^(an?|the|to|of|for|and|or|in|on|with|that|my|is|it)$/;
const FOUND_TOOL = /^tool (mcp__[\w-]+):/gm;

const schema = z.object({
  query: z.string().trim().min(1).describe('Keywords, or a name'),
  kind: z.enum(['agent', 'skill', 'tool']).optional(),
});

/** Makes the lookup tool. `noteOn` returns what else the model should know about the MCP tools that it found. */
export function lookupTool(all: readonly Findable[], noteOn: (tools: string[]) => string): Tool {
  return defineTool({
    name: NAME,
    description:
      'Search the agents, skills and MCP tools that are too many to list. A tool that it finds can then be called.',
    schema,
    concurrent: true,
    async run({ query, kind }) {
      const matches = search(
        all.filter((each) => !kind || each.kind === kind),
        query,
      );
      const found = [...Map.groupBy(matches, (each) => each.kind).values()].flatMap((ofKind) =>
        ofKind.slice(0, MOST_OF_A_KIND),
      );
      if (found.length === 0) return { text: 'Nothing matches. Try other words, or fewer.' };
      const lines = found.map((each) => `${each.kind} ${each.name}: ${oneLine(each.description, 300)}`);
      if (matches.length > found.length) lines.push(`${matches.length - found.length} more match less well.`);
      return { text: lines.join('\n') + noteOn(found.flatMap((each) => (each.kind === 'tool' ? [each.name] : []))) };
    },
  });
}

/** Returns the names of the tools that a run has found or called, the latest first. */
export function toolsFound(events: readonly LogEvent[]): Set<string> {
  return new Set(
    events.toReversed().flatMap((event) => {
      if (event.type !== 'tool_ended') return [];
      return event.name === NAME ? [...event.text.matchAll(FOUND_TOOL)].map(([, name = '']) => name) : [event.name];
    }),
  );
}

/** Splits a text into words without their endings, so that "reviewing" finds "reviews". */
function wordsOf(text: string): string[] {
  const words =
    text
      .replaceAll(/(\p{Ll})(\p{Lu})/gu, '$1 $2')
      .toLowerCase()
      .match(/[\p{L}\p{N}+#]+/gu) ?? [];
  return words.filter((word) => !FILLER.test(word)).map((word) => word.replace(/(?<=.{3})(ing|ers?|ed|es?|s)$/, ''));
}

/**
 * Ranks by the query's words. A word counts for more the rarer it is, and three times as much in a name. An exact name
 * comes first, and is the only result unless the query is a single word.
 */
export function search<Named extends Omit<Findable, 'kind'>>(all: readonly Named[], query: string): Named[] {
  const named = all.filter(({ name }) => name.toLowerCase() === query.toLowerCase());
  if (named.length > 0 && wordsOf(query).length !== 1) return named;
  const entries = all.map((each) => ({ each, name: wordsOf(each.name), text: wordsOf(each.description), score: 0 }));
  for (const word of new Set(wordsOf(query))) {
    // Chinese and Japanese put no spaces between words, so a longer word may also stand inside another.
    const isIn = (words: string[]): boolean =>
      words.some((other) => other === word || ((word.length > 3 || /[^ -~]/.test(word)) && other.includes(word)));
    const hits = entries.filter(({ name, text }) => isIn(name) || isIn(text));
    for (const hit of hits) hit.score += Math.log(1 + all.length / hits.length) * (isIn(hit.name) ? 3 : 1);
  }
  const others = entries
    .filter(({ each, score }) => score > 0 && !named.includes(each))
    .sort((a, b) => b.score - a.score || a.name.length - b.name.length)
    .map(({ each }) => each);
  return [...named, ...others];
}
