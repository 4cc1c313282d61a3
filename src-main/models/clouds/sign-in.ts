import { abortable } from '../../common/abortable';
import { ProxyError } from '../../common/http/proxy';
import { rootCause } from '../../common/root-cause';
import { causeOf, type Wire } from '../requests/wire';

const NETWORK_FAULT = /^(ECONN\w+|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|E(HOST|NET)UNREACH)$/;

/** Waits for a cloud's credentials, and records on the wire why there are none. */
export async function signIn<Value>(wire: Wire, work: Promise<Value>, cure: string): Promise<Value> {
  try {
    return await abortable(work, wire.signal);
  } catch (error) {
    const { name, signIn: credentials } = wire.provider;
    const cause = causeOf(error);
    // A network fault may pass, so it is recorded as a failure to reach the provider, which is retried.
    if (rootCause(error) instanceof ProxyError) wire.failedToReach(error);
    else if (NETWORK_FAULT.test(cause)) wire.unreachable = `${cause}, while signing in`;
    else if (!wire.signal.aborted) wire.signInFault = { reason: `${name} could not sign in with ${credentials}`, cure };
    throw error;
  }
}
