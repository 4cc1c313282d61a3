import type { Answer, ModelRequest } from '../model-server/server.ts';

export type Move = Answer | ((request: ModelRequest) => Answer | Promise<Answer>);

export const terminal = (command: string): Answer => ({ calls: [{ name: 'terminal', args: { command } }] });
export const GIVES_UP: Answer = { status: 400, error: 'The scripted agent gives up.' };

/** The scripted language model. A step gives each agent its moves. An agent with none left says that it is done. */
export class Agents {
  /** Each agent's remaining moves, by the name of its work, or `main` for the main agent. */
  readonly moves = new Map<string, Move[]>();
  /** For a goal that has several attempts, the names that no run has taken yet. */
  readonly unnamed = new Map<string, string[]>();
  /** Answers a run whose work has come back to it with a conflict. */
  onConflict?: (name: string) => Answer;
  /** This sees each request of a subagent first, and may answer it in place of the subagent's next move. */
  intercept: (request: ModelRequest) => Answer | undefined = () => undefined;

  readonly script = async (request: ModelRequest): Promise<Answer> => {
    if (request.system.startsWith('You are the main agent')) return this.#move('main', request);
    const goal = request.first.split('\n')[0];
    if (goal.startsWith('Rank these')) {
      const attempts = [...request.first.matchAll(/## Attempt (\w+)[^]*?(r\d+) is done/g)];
      const ranking = attempts
        .toSorted((a, b) => a[2].localeCompare(b[2], 'en', { numeric: true }))
        .map(([, id]) => id);
      return JSON.stringify({ ranking });
    }
    // Attempts share one goal, so each puts its name in its first reply and is recognised by that.
    const signed = request.messages.find(({ role }) => role === 'assistant')?.text.match(/^I am (r\d+)/)?.[1];
    return this.intercept(request) ?? this.#move(signed ?? this.unnamed.get(goal)?.shift() ?? goal, request);
  };

  async #move(name: string, request: ModelRequest): Promise<Answer> {
    const move = this.moves.get(name)?.shift();
    const news = request.messages.slice(request.messages.findLastIndex(({ role }) => role === 'assistant') + 1);
    if (!move && name !== 'main' && news.some(({ role, text }) => role === 'user' && /conflict/.test(text)))
      return this.onConflict?.(name) ?? GIVES_UP;
    const answer = (typeof move === 'function' ? await move(request) : move) || `${name} is done.`;
    return typeof answer === 'string' || answer.status ? answer : { text: `I am ${name}.`, ...answer };
  }
}
