import { httpFetch } from '../common/http/fetch';
import { setSystemProxy } from '../common/http/proxy';
import { systemProxy } from './system-proxy';

/** Has every request follow the system's proxy settings. */
export function createSystemFetch(): typeof fetch {
  setSystemProxy(systemProxy);
  return httpFetch;
}
