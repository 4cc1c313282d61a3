import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, type Locator } from '@playwright/test';
import type { Answer, ModelRequest, Script } from '../model-server/server.ts';
import type { App } from './app.ts';

type Step = Answer | Script;

/**
 * Scripts every agent's replies. Each key is a cue: the words that begin a line of a message to an agent, such as its
 * goal. An agent gives the replies of the latest cue in its history, in order, and then says "Done: CUE".
 */
export function play(parts: Record<string, Step[]>): Script {
  return (request) => {
    let taken = 0;
    for (const { role, text } of request.messages.toReversed()) {
      if (role === 'assistant') taken++;
      if (role !== 'user') continue;
      const [cue] = text.split('\n').flatMap((line) => Object.keys(parts).filter((words) => line.startsWith(words)));
      if (cue === undefined) continue;
      const step = parts[cue][taken] ?? `Done: ${cue}`;
      return typeof step === 'function' ? step(request) : step;
    }
    throw new Error(`No cue in: ${request.first}`);
  };
}

export const call = (name: string, args: object | string) => ({ calls: [{ name, args }] });
export const write = (path: string, content: string) => call('write_file', { path, content });
export const shell = (command: string) => call('terminal', { command });

type Task = string | ({ goal: string } & Record<string, unknown>);
const toTask = (task: Task) => (typeof task === 'string' ? { goal: task } : task);
export const delegate = (...tasks: Task[]) => call('subagent', { tasks: tasks.map(toTask) });
export const inBackground = (...tasks: Task[]) => call('subagent', { tasks: tasks.map(toTask), background: true });

/** A reply that streams this text and never ends. */
export const endless = (text: string) => ({ text, hold: new Promise(() => {}) });

/** A refusal from the provider, of a kind that the app never retries. */
export const REFUSED = { status: 400, error: 'The model did not like that' };

/** Returns the requests of the agent whose first message begins with these words. */
export function requestsOf(app: App, goal: string): ModelRequest[] {
  return app.server.requests.filter(({ first }) => first.startsWith(goal));
}

export function latestOf(app: App, goal: string): ModelRequest {
  return requestsOf(app, goal).at(-1)!;
}

/** Returns all the text in a request, except its system prompt. */
export function heard({ messages }: ModelRequest): string {
  return messages.map(({ text }) => text).join('\n');
}

export async function answered(app: App, cue: string): Promise<void> {
  await expect(app.chat).toContainText(`Done: ${cue}`);
  await expect(app.button('Stop')).toBeHidden();
}

/** Sends a message, and waits until the turn has ended with this answer. */
export async function ask(app: App, text: string, answer: string): Promise<void> {
  await app.send(text);
  await expect(app.chat).toContainText(answer);
  await expect(app.button('Stop')).toBeHidden();
}

/** Sends a cue of `play`, and waits until the turn has ended with "Done: CUE". */
export function turn(app: App, cue: string): Promise<void> {
  return ask(app, cue, `Done: ${cue}`);
}

export async function openCard(app: App, goal: string): Promise<Locator> {
  await app.panel('Subagents');
  const card = app.card(goal);
  await card.getByRole('button', { expanded: false }).click();
  return card;
}

/** Resumes a run that has ended, from its open card. */
export async function followUp(card: Locator, text: string): Promise<void> {
  const box = card.getByRole('textbox', { name: 'Follow up' });
  await box.fill(text);
  await box.press('Enter');
}

/** Locates a run's entry under the Changes tab. */
export function change(app: App, goal: string): Locator {
  return app.page.getByRole('group', { name: `Changes: ${goal}` });
}

/** Returns a digest of each file in the project's `.git`. Call it before running git, which may rewrite the index. */
export function gitBytes({ project }: App): Record<string, string> {
  const root = join(project, '.git');
  const digest = (path: string) =>
    statSync(path).isDirectory() ? 'folder' : createHash('sha256').update(readFileSync(path)).digest('hex');
  return Object.fromEntries(
    readdirSync(root, { recursive: true, encoding: 'utf8' }).map((path) => [path, digest(join(root, path))]),
  );
}
