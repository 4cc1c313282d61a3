import { messageOf, type Problem } from '../../src-shared/problem';
import type { Conversation } from '../orchestrator/conversation/conversation';
import type { Engine } from '../orchestrator/engine';
import { lastShown, saveLastShown } from '../storage/last-shown';
import type { Send } from './handler';
import type { Host } from './host';
import { followNews } from './news';

/**
 * Tracks which conversation the window shows, so that a reload or a restart comes back to it, and so that the user is
 * notified only of what they are not looking at.
 */
export class ShownConversation {
  readonly #engine: Engine;
  readonly #host: Pick<Host, 'isFocused' | 'notify'>;
  readonly #send: Send;
  readonly #followed = new WeakSet<Conversation>();
  #id: string | null = null;
  /** The problems that wait for the page to load. This is null once the page can be told at once. */
  #untold: Problem[] | null = [];

  constructor(engine: Engine, host: Pick<Host, 'isFocused' | 'notify'>, send: Send) {
    this.#engine = engine;
    this.#host = host;
    this.#send = send;
  }

  /** Returns the conversation that the page should show first. */
  pageLoaded(): string | null {
    for (const problem of this.#untold ?? []) this.#send({ type: 'problem', problem });
    this.#untold = null;
    const { home, log } = this.#engine.services;
    return (log.conversation(this.#id ?? '') ?? lastShown(home, log.conversations(), null))?.id ?? null;
  }

  /** Notes that a conversation is on screen, withdraws its notification, and follows its news from now on. */
  showing(id: string): void {
    this.#id = id;
    const conversation = this.#engine.conversation(id);
    saveLastShown(this.#engine.services.home, id);
    this.#host.notify(id, null);
    if (this.#followed.has(conversation)) return;
    this.#followed.add(conversation);
    followNews(conversation, (line) => {
      if (id === this.#id && this.#host.isFocused()) return;
      const onClick = (): void => {
        if (this.#engine.services.log.conversation(id)) this.#show(id);
      };
      this.#host.notify(id, { title: conversation.info().title, line, onClick });
    });
  }

  showProject(project: string): void {
    try {
      const { home, log } = this.#engine.services;
      const latest = this.#engine.latestIn(project).info();
      // A launch comes back to where the user was in that project.
      const left = this.#untold && lastShown(home, log.conversations(), latest.project);
      this.#show((left ?? latest).id);
    } catch (error) {
      // The problem gets no `fix`, because locating the folder would move the conversation that happens to be open.
      this.tell({ message: messageOf(error) });
    }
  }

  tell(problem: Problem): void {
    if (this.#untold) this.#untold.push(problem);
    else this.#send({ type: 'problem', problem });
  }

  #show(conversationId: string): void {
    this.#id = conversationId;
    if (!this.#untold) this.#send({ type: 'open', conversationId });
  }
}
