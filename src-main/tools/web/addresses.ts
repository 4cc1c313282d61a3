import ipaddr from 'ipaddr.js';
import type { Settings } from '../../../src-shared/settings/settings';
import { portOf } from '../../common/http/proxy';

const GLOBAL_UNICAST = ipaddr.IPv6.parseCIDR('2000::/3');

/** Whether an IP address belongs to the open internet, and not to this machine, its network or a reserved range. */
export function isPublicAddress(address: string): boolean {
  if (!ipaddr.isValid(address)) return false;
  const parsed = ipaddr.process(address);
  if (parsed.kind() === 'ipv4') return parsed.range() === 'unicast';
  // On an IPv6-only network, every IPv4 site has such an address, with its IPv4 address in the last four bytes.
  if (parsed.range() === 'rfc6052' && parsed.toByteArray()[5] === 0) {
    return isPublicAddress(parsed.toByteArray().slice(-4).join('.'));
  }
  return parsed.range() === 'unicast' && parsed.match(GLOBAL_UNICAST);
}

export function allowsPrivate(allowed: Settings['web']['allowPrivate'], url: URL): boolean {
  if (typeof allowed === 'boolean') return allowed;
  return allowed.some((host) => [url.hostname, `${url.hostname}:${portOf(url)}`].includes(host.trim().toLowerCase()));
}
