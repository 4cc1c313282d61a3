import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { THIS_PLATFORM } from '../platform';
import { sendRequest } from './fetch';
import { certificateFor, clearProxyVariables, listen } from './testing/proxies';

// This needs a process of its own, in which no earlier request has read the system's store. Only on Linux can a
// variable name that store.
test.runIf(THIS_PLATFORM === 'linux')("web_fetch's kind of request trusts the system's certificates", async () => {
  clearProxyVariables();
  const certificate = certificateFor('localhost', { trusted: false });
  const dir = mkdtempSync(join(tmpdir(), 'muster-store-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  writeFileSync(join(dir, 'store.pem'), certificate.cert);
  vi.stubEnv('SSL_CERT_FILE', join(dir, 'store.pem'));
  const { port } = await listen(createServer(certificate, (_request, response) => response.end('Trusted')));

  const url = new URL(`https://localhost:${port}/`);
  const response = await sendRequest({ url, method: 'GET', headers: new Headers(), body: null, pinned: {} });
  expect(await response.text()).toBe('Trusted');
});
