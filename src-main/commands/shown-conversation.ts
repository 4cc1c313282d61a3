import type { BrowserWindow } from 'electron';
import { messageOf, type Problem } from '../../src-shared/problem';
import { push } from '../app/ipc';
import { Notifications } from '../app/notifications';
import { bringForward } from '../app/window';
import type { Engine } from '../orchestrator/engine';

/** Which conversation the window shows. It is kept here, so that a page that loads again comes back to it. */
export class Stage {
  readonly #engine: Engine;
  readonly #window: BrowserWindow;
  readonly #notifications: Notifications;
  #openId: string | null = null;
  /** Null once the page has loaded and can be told at once. */
  #untold: Problem[] | null = [];

  constructor(engine: Engine, window: BrowserWindow) {
    this.#engine = engine;
    this.#window = window;
    this.#notifications = new Notifications({
      isLookingAt: (id) => id === this.#openId && !window.isDestroyed() && window.isFocused(),
      open: (id) => {
        if (!window.isDestroyed() && engine.services.log.conversation(id)) this.#open(id);
        bringForward(window);
      },
    });
  }

  /** A page has loaded. Returns the conversation that it should show first. */
  greet(): string | null {
    for (const problem of this.#untold ?? []) push(this.#window, { type: 'problem', problem });
    this.#untold = null;
    return this.#engine.services.log.conversation(this.#openId ?? '')?.id ?? null;
  }

  showing(conversationId: string): void {
    this.#openId = conversationId;
    this.#notifications.seen(this.#engine.conversation(conversationId));
  }

  openFolder(folder: string): void {
    try {
      this.#open(this.#engine.latestIn(folder).info().id);
    } catch (error) {
      // With no `fix`: locating the folder would move the conversation that happens to be open.
      this.tell({ message: messageOf(error) });
    }
  }

  tell(problem: Problem): void {
    if (this.#untold) this.#untold.push(problem);
    else push(this.#window, { type: 'problem', problem });
  }

  #open(conversationId: string): void {
    this.#openId = conversationId;
    if (!this.#untold) push(this.#window, { type: 'open', conversationId });
  }
}
