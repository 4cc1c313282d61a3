import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, delimiter, dirname, join, resolve } from 'node:path';
import type { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { parse } from 'yaml';
import { z } from 'zod';
import { codeOf, messageOf, ProblemError } from '../../../src-shared/problem';
import { loadLibrary } from './library';

export interface KubeconfigFile {
  path: string;
  text: string;
}

const pluginSchema = z.looseObject({
  apiVersion: z.string().optional(),
  command: z.string(),
  env: z.array(z.object({ name: z.string(), value: z.string() })).nullish(),
});

const tokenFilesSchema = z.object({
  users: z.array(z.object({ name: z.string(), user: z.object({ tokenFile: z.string().optional() }).nullish() })),
});

/** Reads the files that kubectl would, of which at least one must exist. */
export async function readKubeconfigs(env: NodeJS.ProcessEnv): Promise<KubeconfigFile[]> {
  const named = (env.KUBECONFIG ?? '').split(delimiter).filter(Boolean);
  const paths = named.length > 0 ? named : [join(env.HOME || homedir(), '.kube', 'config')];
  const files: KubeconfigFile[] = [];
  for (const path of paths) {
    try {
      files.push({ path: resolve(path), text: await readFile(path, 'utf8') });
    } catch (error) {
      if (codeOf(error) !== 'ENOENT') throw unreadable(path, error);
    }
  }
  if (files.length > 0) return files;
  throw new ProblemError(
    `There is no kubeconfig at ${paths.join(' or ')}. Set up kubectl for your cluster, or export KUBECONFIG in your shell's profile.`,
    'machines',
  );
}

/** Merges the files as kubectl does, where the first to define a name wins. */
export async function mergeKubeconfigs(files: KubeconfigFile[], env: NodeJS.ProcessEnv): Promise<KubeConfig> {
  const { KubeConfig } = await loadLibrary();
  const merged = new KubeConfig();
  for (const file of files.filter(({ text }) => text.trim())) {
    const part = new KubeConfig();
    try {
      part.loadFromString(file.text, { onInvalidEntry: 'filter' });
    } catch (error) {
      throw unreadable(file.path, error);
    }
    part.makePathsAbsolute(dirname(file.path));
    merged.clusters.push(...part.clusters);
    merged.contexts.push(...part.contexts);
    merged.users.push(...withCredentials(part.users, file, env));
    merged.currentContext ||= part.currentContext;
  }
  // The user may have limited which credential plugins can run.
  merged.loadExecCredentialPluginPolicyFromKuberc();
  return merged;
}

export function chooseContext(config: KubeConfig, name: string): void {
  config.setCurrentContext(name);
  if (config.getCurrentCluster()) return;
  const names = [...new Set(config.contexts.map((known) => known.name))];
  if (names.includes(name))
    throw new ProblemError(`The context "${name}" names no cluster of your kubeconfig. Correct it there.`, 'machines');
  const cure =
    names.length > 0 ? `Set this machine's context to one of: ${names.join(', ')}.` : 'Add one with kubectl.';
  throw new ProblemError(
    `Your kubeconfig has no ${name ? `context "${name}"` : 'current context'}. ${cure}`,
    'machines',
  );
}

/** Adds what kubectl does and the client does not: `tokenFile`, and a plugin's path and environment. */
function withCredentials(
  users: KubeConfig['users'],
  file: KubeconfigFile,
  env: NodeJS.ProcessEnv,
): KubeConfig['users'] {
  const folder = dirname(file.path);
  const written = file.text.includes('tokenFile') ? tokenFilesSchema.safeParse(parse(file.text)).data?.users : [];
  return users.map((user) => {
    const tokenFile = written?.find(({ name }) => name === user.name)?.user?.tokenFile;
    if (tokenFile) return { ...user, authProvider: { config: { tokenFile: resolve(folder, tokenFile) } } };
    const plugin = pluginSchema.safeParse(user.exec).data;
    if (!plugin) return user;
    const request = { apiVersion: plugin.apiVersion, kind: 'ExecCredential', spec: { interactive: false } };
    const variables = Object.entries({ ...env, KUBERNETES_EXEC_INFO: JSON.stringify(request) });
    const exec = {
      ...plugin,
      command: basename(plugin.command) === plugin.command ? plugin.command : resolve(folder, plugin.command),
      env: [...variables.map(([name, value]) => ({ name, value })), ...(plugin.env ?? [])],
    };
    return { ...user, exec };
  });
}

function unreadable(path: string, error: unknown): ProblemError {
  // The later lines of a YAML error quote the file, which holds secrets.
  const [reason] = messageOf(error).split('\n');
  return new ProblemError(`The kubeconfig ${path} cannot be read: ${reason}. Correct that file.`, 'machines');
}
