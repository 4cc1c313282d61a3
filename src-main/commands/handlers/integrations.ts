import type { SearchForm } from '../../../src-shared/commands/integrations';
import { ProblemError } from '../../../src-shared/problem';
import { serverName } from '../../../src-shared/settings/mcp';
import type { Settings } from '../../../src-shared/settings/settings';
import { logFault } from '../../common/diagnostics';
import type { Engine } from '../../orchestrator/engine';
import { SEARCH_KEY } from '../../orchestrator/open-engine';
import { ServerChoices } from '../../tools/mcp/config/choices';
import { Dependents } from '../../tools/mcp/config/dependents';
import { ServerEditor } from '../../tools/mcp/config/editor';
import { SignIns } from '../../tools/mcp/sign-in/sign-ins';
import { search } from '../../tools/web-search';
import { chooseService } from '../../tools/web/search-services';
import type { HandlersFor } from '../handler';
import type { Host } from '../host';

export function integrationHandlers(engine: Engine, host: Host): HandlersFor<'mcp' | 'search'> {
  const { settings, mcp, agents, log, fetch } = engine.services;
  const projects = (): string[] => [
    ...new Set(log.conversations().flatMap(({ project, scratch }) => (scratch ? [] : [project]))),
  ];
  const dependents = new Dependents({ settings, agents, projects });
  const editor = new ServerEditor(settings, host.keychain, dependents);
  const choices = new ServerChoices(settings, mcp, dependents);
  // The window also shows the page's address, for a computer on which no browser opens.
  const openBrowser = (url: string): void => void host.openLink(url).catch(logFault);
  const signIns = new SignIns({ servers: mcp, fetch, openBrowser });
  return {
    'mcp.list'({ project }) {
      if (project) mcp.open(project);
      return mcp.list(project);
    },
    'mcp.save': (form) => editor.save(form),
    'mcp.paste': ({ json, unprotected }) => editor.paste(json, unprotected),
    'mcp.dependents': ({ key }) => dependents.of(serverName(key)),
    'mcp.remove': ({ key }) => editor.remove(key),
    'mcp.test': (ref) => mcp.restart(ref),
    'mcp.switch': ({ option, on, ...ref }) => choices.switch(ref, option, on),
    'mcp.chooseTools': ({ tools, ...ref }) => choices.chooseTools(ref, tools),
    'mcp.enterInputs': ({ inputs, unprotected, ...ref }) => choices.enterInputs(ref, inputs, unprotected),
    'mcp.approve': ({ project, key, digest, approved }) => choices.approve(project, key, digest, approved),
    'mcp.signIn': ({ unprotected, ...ref }) => signIns.signIn(ref, unprotected),
    'mcp.cancelSignIn': (ref) => signIns.cancel(ref),
    'mcp.signOut': (ref) => signIns.signOut(ref),
    ...searchHandlers(engine, host),
  };
}

function searchHandlers(engine: Engine, { keychain }: Host): HandlersFor<'search'> {
  const { settings, fetch } = engine.services;
  const savedKey = (): string | null => keychain.get(SEARCH_KEY)?.key ?? null;
  return {
    'search.status'() {
      const service = chooseService(settings.current().web, savedKey());
      return {
        service: service && { id: service.id, name: service.name },
        key: keychain.get(SEARCH_KEY)?.source ?? null,
      };
    },
    async 'search.save'(form) {
      const { service, url, unprotected } = form;
      const key = keyOf(form);
      await trySearch({ ...settings.require().web, search: service, searchUrl: url }, key ?? savedKey(), fetch);
      if (key) await keychain.save(SEARCH_KEY, key, unprotected);
      // Search is switched off first, so that the old service is never left with the new one's address.
      settings.set(['web', 'search'], 'off');
      settings.set(['web', 'searchUrl'], url ?? undefined);
      settings.set(['web', 'search'], service);
    },
    'search.test': () => trySearch(settings.current().web, savedKey(), fetch),
    async 'search.remove'() {
      settings.set(['web', 'search'], 'off');
      settings.set(['web', 'searchUrl'], undefined);
      await keychain.remove(SEARCH_KEY);
    },
  };
}

function keyOf({ service, key }: SearchForm): string | null {
  if (!key || service === 'searxng') return null;
  if (key.startsWith('tvly-') === (service === 'tavily')) return key;
  throw new ProblemError(
    service === 'tavily' ? 'A key for Tavily begins with tvly-. Check it.' : 'That key is for Tavily. Choose Tavily.',
  );
}

async function trySearch(web: Settings['web'], key: string | null, send: typeof fetch): Promise<void> {
  const service = chooseService(web, key);
  if (!service) throw new ProblemError(web.search === 'searxng' ? "Enter the server's address." : 'Enter a key.');
  await search(service, 'test', { signal: new AbortController().signal, seconds: web.timeoutSeconds }, send);
}
