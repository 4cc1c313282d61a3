import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import type { LogEvent } from '../../../../src-shared/log/events';
import { within } from '../../../common/within';

const MAX_WORDS = 100;

/**
 * Returns the paths in the project that an event shows an agent to be working on: those in its task and in its tool
 * calls. `copy` is the agent's worktree, if it has one.
 */
export function touchedBy(event: LogEvent, project: string, copy = project): string[] {
  const place = (written: string): string[] => {
    const way = within(copy, resolve(copy, written)) ?? within(project, resolve(project, written));
    return way ? [join(project, way)] : [];
  };
  const existing = (words: readonly string[]): string[] =>
    [...new Set(words)]
      .slice(0, MAX_WORDS)
      .flatMap(place)
      .filter((path) => existsSync(path) || (dirname(path) !== project && existsSync(dirname(path))));

  if (event.type === 'message' && (event.origin === 'user' || event.origin === 'parent')) {
    return existing(wordsOf(event.expansion ?? event.text).filter((word) => /[./\\]/.test(word)));
  }
  if (event.type !== 'reply') return [];
  return event.reply.toolCalls.flatMap(({ name, args: { path, command } }) => {
    if (name === 'terminal') return typeof command === 'string' ? existing(pathsIn(command)) : [];
    return typeof path === 'string' ? place(path) : [];
  });
}

/** Any word may be a path, relative to where the command starts or to the folder that it changes to. */
function pathsIn(command: string): string[] {
  const words = wordsOf(command);
  const folder = words.includes('cd') && words[words.indexOf('cd') + 1];
  return folder ? words.flatMap((word) => [word, join(folder, word)]) : words;
}

/** Quoted text counts both whole, for a path with spaces, and word by word. */
function wordsOf(text: string): string[] {
  const quoted = text.match(/(?<=(["'`]))[^"'`\n]{1,200}(?=\1)/g) ?? [];
  const words = text.match(/[^\s"'`;&|<>()=,*?]+/g) ?? [];
  return [...words, ...quoted]
    .filter((word) => word.length < 300)
    .map((word) => word.replace(/^@|(:\d+)*[.:!]*$/g, ''));
}
