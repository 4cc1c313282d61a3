import { type Session, session } from 'electron';

let opened: Promise<Session> | undefined;

/** No request is sent through this session. It is only asked for proxies. */
async function openSession(): Promise<Session> {
  const network = session.fromPartition('system-proxy', { cache: false });
  await network.setProxy({ mode: 'system' });
  return network;
}

/** Asks Chromium which proxies the system's settings, or their PAC script, give for an address. */
export async function systemProxy(url: string): Promise<string> {
  return (await (opened ??= openSession())).resolveProxy(url);
}
