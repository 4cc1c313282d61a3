import { join } from 'node:path';
import { setProxySender } from '../common/http/fetch';
import { setSystemProxy } from '../common/http/proxy';
import type { Engine } from '../orchestrator/engine';
import { openEngine } from '../orchestrator/open-engine';
import { strategyTools } from '../strategies/deliberate-tool';
import { BUILD_DIR } from './build-dir';
import { Keychain } from './keychain';
import { sendThroughChromium, systemProxy } from './system-proxy';

/** Electron must be ready, because the keychain is not before. */
export async function startEngine(home: string): Promise<{ engine: Engine; keychain: Keychain }> {
  setSystemProxy(systemProxy);
  setProxySender(sendThroughChromium);
  const keychain = await Keychain.open(home);
  const builtInDir = join(BUILD_DIR, '..', 'agents');
  return {
    engine: openEngine({
      home,
      keys: keychain,
      vault: keychain,
      builtInDir,
      strategyTools,
    }),
    keychain,
  };
}
