import { expect, test } from 'vitest';
import { macSigning } from './signing.js';

const NONE = '     0 valid identities found\n';
const FOR_DEVELOPMENT = '  1) 0A1B "Apple Development: Ada (T1)"\n     1 valid identities found\n';
const FOR_RELEASE = '  1) 0A1B "Developer ID Application: Ada (T1)"\n     1 valid identities found\n';

test.each([
  [{}, NONE],
  [{ CSC_LINK: '' }, NONE],
  [{}, FOR_DEVELOPMENT],
  [{ CSC_IDENTITY_AUTO_DISCOVERY: 'false' }, FOR_RELEASE],
])('with %j and %j, the app is signed ad hoc and without the hardened runtime', (env, found) => {
  expect(macSigning(env, () => found).mac).toEqual({ identity: '-', hardenedRuntime: false, notarize: false });
});

test.each([
  [{ CSC_LINK: 'certificate.p12' }, NONE],
  [{ CSC_NAME: 'Ada' }, FOR_DEVELOPMENT],
  [{}, FOR_RELEASE],
])("with %j and %j, signing is left to electron-builder, with its guard of a pull request's secrets", (env, found) => {
  expect(macSigning(env, () => found)).toEqual({ isAdHoc: false, mac: {}, env: {} });
});
