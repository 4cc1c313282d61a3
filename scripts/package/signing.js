import { capture } from '../process.js';

const keychainIdentities = () => capture('/usr/bin/security', ['find-identity', '-v', '-p', 'codesigning']).stdout;

/** Returns what a macOS build adds to electron-builder's `mac` settings and to its environment. */
export function macSigning(env = process.env, identities = keychainIdentities) {
  const mayDiscover = env.CSC_IDENTITY_AUTO_DISCOVERY !== 'false';
  if (env.CSC_LINK || env.CSC_NAME || (mayDiscover && identities().includes('Developer ID Application:'))) {
    return { isAdHoc: false, mac: {}, env: {} };
  }
  return {
    isAdHoc: true,
    // The hardened runtime loads only libraries of the app's own team, and an ad hoc signature names no team.
    mac: { identity: '-', hardenedRuntime: false, notarize: false },
    // electron-builder signs nothing in a pull request, to protect a certificate. Here there is none to protect.
    env: { CSC_FOR_PULL_REQUEST: 'true', CSC_LINK: undefined },
  };
}
