import type { McpServerInfo, McpSignIn } from '../../../src-shared/settings/mcp';
import type { Declared } from './config/declared';
import { type Entry, isChosen } from './config/entries';
import { needsOfEntry, signsIn } from './config/launch';
import { readSecrets } from './config/secrets';
import type { Server } from './server';
import type { ServerVault } from './server-vault';
import { grantOf } from './sign-in/grant';

export function inputsOf({ entry, vault: names }: Declared, vault: ServerVault): McpServerInfo['inputs'] {
  if (!entry) return [];
  const entered = readSecrets(vault.get(names.inputs)?.key);
  const { inputs } = needsOfEntry(entry, readSecrets(vault.get(names.values)?.key));
  return inputs.map((name) => ({ name, entered: Object.hasOwn(entered, name) }));
}

/** Describes a server for the window. `page` is the address of a sign-in that is waiting for the browser. */
export function infoOf(
  declared: Declared,
  server: Server | undefined,
  vault: ServerVault,
  page: string | null,
): McpServerInfo {
  const { key, name, entry, held, proposal, valueNames } = declared;
  const inputs = inputsOf(declared, vault);
  const waiting = inputs.some(({ entered }) => !entered) ? 'needs-input' : 'per-project';
  const offers = server?.offers ?? [];
  const isListed = (tool: string): boolean => offers.some((offer) => offer.name === tool);
  return {
    key,
    name,
    target: entry?.target ?? null,
    secrets: valueNames,
    kept: vault.get(declared.vault.values)?.source ?? null,
    allowSubagentWrites: entry?.allowSubagentWrites ?? false,
    state: held ?? (entry ? (server?.state ?? waiting) : 'failed'),
    problem: declared.entry ? (server?.problem ?? null) : declared.fault,
    tools: offers.map(({ name, description, readOnly }) => ({
      name,
      description,
      readOnly,
      chosen: entry !== null && isChosen(entry, name),
    })),
    unknownTools: server?.state === 'connected' ? (entry?.tools ?? []).filter((tool) => !isListed(tool)) : [],
    prompts: (server?.prompts ?? []).map(({ command, argumentHint, description }) => ({
      command,
      argumentHint,
      description,
    })),
    inputs,
    signIn:
      entry && signsIn(entry)
        ? { ...signInOf(entry, declared, vault), wanted: Boolean(server?.challenge), page }
        : null,
    proposal,
  };
}

function signInOf({ oauth }: Entry, declared: Declared, vault: ServerVault): Pick<McpSignIn, 'kept' | 'client'> {
  const name = declared.vault.signIn;
  const { clientId, clientSecret, callbackPort } = oauth || {};
  return {
    kept: grantOf({ vault, name }) && (vault.get(name)?.source ?? null),
    client:
      clientId || callbackPort
        ? { id: clientId ?? '', port: callbackPort ?? null, hasSecret: Boolean(clientSecret) }
        : null,
  };
}
