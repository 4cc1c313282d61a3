import { join } from 'node:path';
import { ProblemError, problemOf } from '../../src-shared/problem';
import { BUILT_IN, type ModelInfo } from '../../src-shared/settings/models';
import { AGENTS_OWN_MODEL } from '../../src-shared/settings/outside-agents';
import type { Settings } from '../../src-shared/settings/settings';
import { logSwallowed } from '../common/diagnostics';
import { httpFetch } from '../common/http/fetch';
import { takeAsMeant } from './as-meant/as-meant';
import { BuiltIn } from './built-in/built-in';
import { HUB } from './built-in/hub';
import { LimitStore } from './limits/limit-store';
import { sendWithinLimits } from './limits/within-limits';
import type { Models, SavedKeys, StepRequest, StepResult } from './models';
import { OfferedModels } from './outside/offered-models';
import { describeOutside, listOutside, type OutsideAgent, outsideAgentOf } from './outside/outside-agent';
import { knownIds, type Target, targetOf, tierOf } from './providers/catalogue';
import { detectServers } from './providers/detect';
import { listModels } from './providers/list-models';
import {
  accountOf,
  type Environment,
  findProvider,
  infoOf,
  keyVariablesOf,
  listProviders,
  type Provider,
  requireKey,
  splitRef,
} from './providers/providers';
import { resolveModel } from './providers/resolve-model';
import { testProvider } from './providers/test-provider';
import { emptyReply } from './requests/empty-reply';
import { createImageGuard, withUsableImages } from './requests/images';
import { callWithRetries } from './requests/retry';
import { createCacheSharing } from './requests/shared-cache';
import { Throttle } from './requests/throttle';

interface ModelsOptions {
  home: string;
  /** Requests and downloads reach the network through this function. */
  fetch?: typeof fetch;
  /** The script of the built-in model's process. The default is the one that a build puts beside this code. */
  modelProcess?: string;
  settings: () => Settings;
  keys: SavedKeys;
  env?: Environment;
  /** Every wait between tries is a multiple of this. */
  retryUnitMs?: number;
}

const LIST_SECONDS = 3;

function isBuiltIn(ref: string): boolean {
  return splitRef(ref).providerId === BUILT_IN;
}

export function createModels(options: ModelsOptions): Models {
  const { home, settings, keys, env = process.env, retryUnitMs = 1000 } = options;
  const send = options.fetch ?? httpFetch;
  const builtIn = new BuiltIn({
    dir: join(home, 'models'),
    entry: options.modelProcess ?? join(import.meta.dirname, 'model-process.js'),
    hub: env['HF_ENDPOINT']?.replace(/\/+$/, '') || HUB,
    fetch: send,
    settings: () => settings().builtin,
  });
  const guardImages = createImageGuard();
  const shareCache = createCacheSharing(retryUnitMs);
  const throttles = new Map<string, Throttle>();
  /** The models that servers have listed, by PROVIDER/ID, each with its context size if the server gave one. */
  const reported = new Map<string, number | undefined>();
  const store = new LimitStore();
  let tickets = 0;

  const all = (): Provider[] => listProviders(settings(), keys, env, send);
  const named = (id: string): Provider | undefined => listProviders(settings(), keys, env, send, id)[0];
  const builtInRefs = (): string[] => builtIn.list().map(({ ref }) => ref);
  const ready = (): Provider[] => all().filter((provider) => provider.ready);

  function targetWithLimits(provider: Provider, id: string, replyRoom?: number): Target {
    const limits = store.of(provider, id);
    limits.listedContext ??= reported.get(`${provider.id}/${id}`);
    if (replyRoom) limits.replyTokens = Math.min(replyRoom, limits.replyTokens ?? Infinity);
    return targetOf(provider, id, limits);
  }

  function outside(ref: string): OutsideAgent | null {
    const { providerId, id } = splitRef(ref);
    const entry = settings().providers[providerId];
    return entry?.kind === 'acp' ? outsideAgentOf(providerId, entry, id) : null;
  }

  function describe(ref: string): ModelInfo {
    if (isBuiltIn(ref)) return builtIn.describe(ref);
    const agent = outside(ref);
    return agent ? describeOutside(agent) : find(ref).info;
  }

  /** An outside agent has no address, so no request may be made for it. */
  function refuseOutside(ref: string): void {
    const agent = outside(ref);
    if (!agent) return;
    throw new ProblemError(
      `${agent.name} is an outside agent, which does whole tasks and takes no single request. Choose another provider's model for this.`,
      'models',
    );
  }

  function find(ref: string): Target {
    refuseOutside(ref);
    const { providerId, id } = splitRef(ref);
    if (!id) throw new ProblemError(`"${ref}" is not a model. Name one as PROVIDER/ID.`, 'models');
    const provider = named(providerId) ?? findProvider(all(), providerId);
    requireKey(provider);
    return targetWithLimits(provider, id);
  }

  async function ask(provider: Provider, seconds: number): Promise<string[]> {
    const entries = await listModels(provider, seconds);
    for (const { id, contextWindow } of entries) {
      const ref = `${provider.id}/${id}`;
      reported.set(ref, contextWindow ?? reported.get(ref));
    }
    return entries.map(({ id }) => id);
  }

  async function modelsOf(provider: Provider): Promise<ModelInfo[]> {
    const agent = outside(provider.id);
    if (agent) return listOutside(agent, new OfferedModels(home).of(agent));
    const served = provider.official
      ? []
      : await ask(provider, LIST_SECONDS).catch((error: unknown) => logSwallowed("listing a server's models", error));
    return [...new Set([...knownIds(provider), ...(served ?? [])])].map((id) => targetWithLimits(provider, id).info);
  }

  async function step(given: StepRequest): Promise<StepResult> {
    if (isBuiltIn(given.model)) return builtIn.step(withUsableImages(given, builtIn.describe(given.model)));
    const { provider, model } = find(given.model);
    const throttle = throttles.get(accountOf(provider)) ?? new Throttle(retryUnitMs);
    throttles.set(accountOf(provider), throttle);
    const queue = { throttle, ticket: tickets++, unitMs: retryUnitMs };
    return sendWithinLimits(
      {
        store,
        target: (replyRoom) => targetWithLimits(provider, model.id, replyRoom),
        send: (target, request) =>
          shareCache(target, request, (shared) =>
            guardImages(shared, (usable) => callWithRetries(target, usable, queue)),
          ),
      },
      given,
    );
  }

  return {
    step: (request) =>
      takeAsMeant(request, (given) =>
        step(given).catch((error: unknown) => ({
          reply: emptyReply(request.model),
          problem: problemOf(error),
          overflow: false,
        })),
      ),
    async learn(model, signal) {
      const { providerId, id } = splitRef(model);
      const provider = named(providerId);
      if (provider?.ready && id) await store.ask(provider, id, signal);
    },
    describe,
    outside,
    outsideAgents: () => Object.keys(settings().providers).flatMap((id) => outside(id) ?? []),
    resolve: (wanted, inherited) =>
      resolveModel(wanted, inherited, {
        providers: wanted.length > 0 ? ready() : [],
        tiers: settings().tiers,
        listed: reported,
        builtIn: builtInRefs(),
      }),
    providers: () => all().map(infoOf),
    list: async () => [...builtIn.list(), ...(await Promise.all(ready().map(modelsOf))).flat()],

    test: async (id, key, asked) => {
      refuseOutside(id);
      return testProvider(findProvider(all(), id), asked?.model ?? settings().model, { key, signal: asked?.signal });
    },

    fallback() {
      const suggestions = ready().flatMap((provider) =>
        provider.kind === 'acp'
          ? `${provider.id}/${AGENTS_OWN_MODEL}`
          : (tierOf(provider, 'med') ??
            Object.keys(provider.settings.models ?? {}).map((id) => `${provider.id}/${id}`)),
      );
      return suggestions[0] ?? builtInRefs()[0] ?? null;
    },
    keyVariables: () => keyVariablesOf(settings()),
    detect: () => detectServers(settings(), env),
    builtIn,
  };
}
