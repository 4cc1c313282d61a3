import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, test } from 'vitest';
import { ROOT } from '../process.js';
import { scratch } from '../testing/scratch';
import { downloadEnvironment } from './electron.js';

const DOWNLOAD = `require('@electron/get').downloadArtifact({ version: '45.0.0', artifactName: 'electron', cacheRoot: process.argv[1] })`;

test.each([
  ['HTTPS_PROXY', 'http://', 'as the proxy'],
  ['http_proxy', '', 'as the proxy'],
  ['npm_config_https_proxy', 'http://', 'as the proxy'],
  ['UNRELATED', 'http://', 'directly'],
])("with %s=%sHOST, Electron's downloader asks the server %s", async (variable, scheme, how) => {
  const asked: string[] = [];
  await using server = createServer()
    .on('connect', (_request, socket) => (asked.push('as the proxy'), socket.end('HTTP/1.1 403 No\r\n\r\n')))
    .on('clientError', (_error, socket) => (asked.push('directly'), socket.destroy()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const given = { ELECTRON_RUN_AS_NODE: '1', ELECTRON_MIRROR: `https://${host}/`, [variable]: scheme + host };
  const options = { cwd: ROOT, env: downloadEnvironment(given) };
  await once(execFile(process.execPath, ['-e', DOWNLOAD, scratch()], options), 'close');
  expect(asked).toEqual([how]);
});
