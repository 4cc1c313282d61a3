import { Notification } from 'electron';
import { followNews } from '../commands/news';
import type { Conversation } from '../orchestrator/conversation/conversation';

interface Audience {
  isLookingAt(conversationId: string): boolean;
  open(conversationId: string): void;
}

/** System notifications: at most one for each conversation, the latest. */
export class Notifications {
  readonly #audience: Audience;
  readonly #followed = new WeakSet<Conversation>();
  /** A notification that nothing refers to is collected, and its click is lost. */
  readonly #shown = new Map<string, Notification>();

  constructor(audience: Audience) {
    this.#audience = audience;
  }

  /** Takes back what was said of the conversation, and reports on it from now on. */
  seen(conversation: Conversation): void {
    const { id } = conversation.info();
    this.#withdraw(id);
    if (this.#followed.has(conversation)) return;
    this.#followed.add(conversation);
    followNews(conversation, (line) => this.#show(id, conversation.info().title, line));
  }

  #show(id: string, title: string, line: string): void {
    if (this.#audience.isLookingAt(id) || !Notification.isSupported()) return;
    this.#withdraw(id);
    // Notification servers on Linux read the body as markup.
    const body = process.platform === 'linux' ? line.replaceAll('<', '‹').replaceAll('>', '›') : line;
    const notification = new Notification({ title, body });
    notification.on('click', () => this.#audience.open(id));
    this.#shown.set(id, notification);
    notification.show();
  }

  #withdraw(id: string): void {
    this.#shown.get(id)?.close();
    this.#shown.delete(id);
  }
}
