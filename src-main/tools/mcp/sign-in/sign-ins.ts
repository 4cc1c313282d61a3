import type { ServerRef } from '../../../../src-shared/commands/integrations';
import { ProblemError } from '../../../../src-shared/problem';
import type { Server } from '../server';
import type { McpServers } from '../servers';
import { grantOf } from './grant';

interface SignInsOptions {
  servers: McpServers;
  fetch: typeof fetch;
  openBrowser(url: string): void;
}

/** The sign-ins that the user starts, cancels and ends in the window. */
export class SignIns {
  /** The sign-ins that are waiting for the browser, by the keychain's name for their tokens. */
  readonly #waiting = new Map<string, { controller: AbortController; ref: ServerRef; server: Server }>();

  constructor(private readonly options: SignInsOptions) {
    options.servers.onChange(() => {
      for (const { controller, ref, server } of this.#waiting.values())
        if (this.#serverOf(ref) !== server) controller.abort();
    });
  }

  /** Signs in. It returns without an error if it is cancelled, which a change to the server's entry also does. */
  async signIn(ref: ServerRef, unprotected: boolean): Promise<void> {
    const { servers, fetch } = this.options;
    const found = servers.find(ref);
    const { declared, server } = found;
    const launch = server && found.launch();
    if (!launch || !('url' in launch) || !launch.oauth)
      throw new ProblemError('That server is off, or takes no sign-in.');
    const { vault, signInPages } = servers;
    const name = declared.vault.signIn;
    if (this.#waiting.has(name)) throw new ProblemError('A sign-in is waiting for the browser already.');
    const controller = new AbortController();
    this.#waiting.set(name, { controller, ref, server });
    try {
      const { signIn } = await import('./sign-in');
      await signIn({
        launch,
        challenge: server.challenge ?? {},
        grantedScope: grantOf({ vault, name })?.scope,
        fetch,
        signal: controller.signal,
        openBrowser: (page) => {
          signInPages.set(name, page);
          servers.refresh();
          this.options.openBrowser(page);
        },
        save: (grant) => vault.save(name, JSON.stringify(grant), unprotected),
      });
      servers.replace(declared);
    } catch (error) {
      if (!controller.signal.aborted) throw error;
    } finally {
      this.#waiting.delete(name);
      signInPages.delete(name);
      servers.refresh();
    }
  }

  cancel(ref: ServerRef): void {
    this.#waiting.get(this.options.servers.find(ref).declared.vault.signIn)?.controller.abort();
  }

  async signOut(ref: ServerRef): Promise<void> {
    const { servers, fetch } = this.options;
    const { declared } = servers.find(ref);
    const account = { vault: servers.vault, name: declared.vault.signIn };
    // A renewal that is under way would otherwise leave tokens that are never revoked.
    using _claim = await account.vault.claim(account.name);
    await account.vault.reload(account.name);
    const grant = grantOf(account);
    await account.vault.remove(account.name);
    servers.replace(declared);
    if (grant) await (await import('./tokens')).revoke(grant, fetch);
  }

  #serverOf(ref: ServerRef): Server | undefined {
    try {
      return this.options.servers.find(ref).server;
    } catch (error) {
      // The user may have removed the server.
      if (error instanceof ProblemError) return undefined;
      throw error;
    }
  }
}
