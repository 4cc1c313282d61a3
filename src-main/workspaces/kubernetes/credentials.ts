import { Agent, type RequestOptions } from 'node:https';
import type { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { codeOf, messageOf, ProblemError } from '../../../src-shared/problem';
import { abortable } from '../../common/abortable';
import { loginEnvironmentLoaded, userEnvironment } from '../../terminals/login-environment';
import { chooseContext, mergeKubeconfigs, readKubeconfigs } from './kubeconfig';
import { SharedAnswer } from './shared-answer';

const FRESH_MS = 1000;
const PLUGIN_TIMEOUT_MS = 30_000;

/** Where the API server is, and the options of a request that prove who asks. */
export interface Access {
  server: string;
  options: Omit<RequestOptions, 'headers'> & { headers: Record<string, string> };
}

/** Follows the user's kubeconfig as it changes. */
export class Credentials implements Disposable {
  readonly #context: string | null;
  /** An idle connection is soon closed, since one that has slept with the laptop would only time out. */
  readonly #agent = new Agent({ keepAlive: true, timeout: 5000 });
  readonly #access = new SharedAnswer(FRESH_MS, () => this.#read());
  #loaded: { key: string; config: KubeConfig; current: string } | null = null;
  #holders = 0;
  #heldContext: string | null = null;

  constructor(context: string | null) {
    this.#context = context;
  }

  /** Callers share one reading, so that a hundred runs do not start a hundred credential plugins. */
  get(): Promise<Access> {
    return this.#access.get();
  }

  /** Forgets credentials that the server has refused, so that a plugin is asked again. */
  forget(): void {
    if (this.#access.forget()) this.#loaded = null;
  }

  /** Keeps to the present context while a Job exists, which could not be found if the user switched to another. */
  hold(): Disposable {
    this.#holders++;
    return { [Symbol.dispose]: () => void (this.#holders -= 1) };
  }

  [Symbol.dispose](): void {
    this.#agent.destroy();
  }

  async #read(): Promise<Access> {
    await loginEnvironmentLoaded();
    const env = userEnvironment();
    const files = await readKubeconfigs(env);
    const key = JSON.stringify(files);
    // The client keeps a plugin's token in the config, so the config lasts for as long as its files stay the same.
    if (this.#loaded?.key !== key) {
      const config = await mergeKubeconfigs(files, env);
      this.#loaded = { key, config, current: config.currentContext };
    }
    const { config, current } = this.#loaded;
    chooseContext(config, this.#context ?? (this.#holders > 0 ? this.#heldContext : null) ?? current);
    this.#heldContext = config.currentContext;

    const options: Access['options'] = { headers: {} };
    const timeout = AbortSignal.timeout(PLUGIN_TIMEOUT_MS);
    try {
      await abortable(config.applyToHTTPSOptions(options), timeout);
    } catch (error) {
      throw signInProblem(config.currentContext, timeout.aborted ? 'its plugin did not answer' : error);
    }
    // A token from a file may end in a line break, which no header can hold.
    if (options.headers.Authorization) options.headers.Authorization = options.headers.Authorization.trim();
    const { server = '', proxyUrl } = config.getCurrentCluster() ?? {};
    // The client's own agent makes a new connection for each request, and keeps the first certificate for good.
    if (!proxyUrl && server.startsWith('https:')) options.agent = this.#agent;
    return { server, options };
  }
}

function signInProblem(context: string, error: unknown): ProblemError {
  const reason = messageOf(error).trim().slice(-500);
  const cure =
    codeOf(error) === 'ENOENT' && reason.startsWith('spawn')
      ? "Install that credential plugin, on your login shell's PATH."
      : 'Sign in again in a terminal, until kubectl works there.';
  return new ProblemError(`The credentials of the context "${context}" cannot be had (${reason}). ${cure}`, 'machines');
}
