import { ProblemError } from '../../../src-shared/problem';
import { BUILT_IN } from '../../../src-shared/settings/models';
import type { ProviderForm } from '../../../src-shared/settings/provider-form';
import type { Provider } from '../../models/providers/providers';
import { addressOf } from './entry';

type Named = Pick<ProviderForm, 'id' | 'name' | 'kind' | 'baseUrl'>;

/** Names a server after its host and port, so that an error message says which server is meant. */
function nameFromAddress(form: Named, taken: readonly string[]): string {
  const { hostname, port } = new URL(addressOf(form) ?? '');
  const host = /^(127\.|\[::1\])/.test(hostname) ? 'localhost' : hostname.replace(/^(api|www)\./, '');
  const usual = [host.replaceAll(/[^\w.-]/g, ''), port].filter(Boolean).join('-');
  return freeName(usual, taken);
}

export function freeName(usual: string, taken: readonly string[]): string {
  let name = usual;
  for (let number = 2; taken.includes(name); number++) name = `${usual}-${number}`;
  return name;
}

/** Returns the name that the form's provider is to have. Throws if the name is invalid or taken. */
export function nameOf(form: Named, providers: readonly Provider[]): string {
  const taken = [BUILT_IN, ...providers.map(({ id }) => id)];
  const name = form.name || (form.id ?? nameFromAddress(form, taken));
  if (name === form.id) return name;
  if (!/^[\w.-]+$/.test(name) || name === '__proto__') {
    throw new ProblemError(`"${name}" cannot be a provider's name. Use only letters, digits, dots, - and _.`);
  }
  const holder = providers.find(({ id }) => id === name);
  // Under the vendor's name, another server would be sent the vendor's key from the environment.
  const hasNoKey = holder?.keySource === 'none' || (holder?.keySource === 'environment' && !form.baseUrl);
  const isFree = holder?.kind === form.kind && !holder.custom && hasNoKey;
  if (taken.includes(name) && !isFree) throw new ProblemError(`The name "${name}" is taken. Choose another.`);
  return name;
}
