import { expect, test } from 'vitest';
import { confinedEnvironment } from '../environment';
import { withoutSecrets } from './redacted-files';

test.each([
  [
    '.npmrc',
    '@a:registry=https://r.test/\r\n//r.test/:_authToken=X\r\n_auth = X\r\n//r.test/:_password=X\r\nkey="X"\r\nalways-auth=true',
    '@a:registry=https://r.test/\r\nalways-auth=true',
  ],
  [
    '.yarnrc.yml',
    'npmScopes:\n  a:\n    npmRegistryServer: "https://r.test"\n    npmAuthToken: X\nnpmAuthIdent: "X"\n',
    'npmScopes:\n  a:\n    npmRegistryServer: "https://r.test"\n',
  ],
  [
    'gradle.properties',
    'org.gradle.jvmargs=-Xmx2g\nnexusPassword=X\ngpr.key=X\nsigningKey=X\\\n  X\nnexusUser=me\n',
    'org.gradle.jvmargs=-Xmx2g\nnexusUser=me\n',
  ],
  [
    'config.toml',
    '[registries.a]\nindex = "sparse+https://me:X@r.test/"\ntoken = "X"\n[registry]\nglobal-credential-providers = ["cargo:token"]\n',
    '[registries.a]\nindex = "sparse+https://r.test/"\n[registry]\nglobal-credential-providers = ["cargo:token"]\n',
  ],
  [
    '.bunfig.toml',
    '[install.scopes]\na = { token = "X", url = "https://r.test" }\n',
    '[install.scopes]\na = { token = "", url = "https://r.test" }\n',
  ],
  ['pip.conf', '[global]\nindex-url = https://X@r.test/simple\n', '[global]\nindex-url = https://r.test/simple\n'],
  [
    '.gitconfig',
    '[user]\n\temail = me@a.test\n[http]\n\textraHeader = Authorization: X\n[url "ssh://git@a.test/"]\n',
    '[user]\n\temail = me@a.test\n[http]\n[url "ssh://git@a.test/"]\n',
  ],
  ['.bundle/config', '---\nBUNDLE_GEMS__R__TEST: "X"\nBUNDLE_JOBS: "4"\n', '---\nBUNDLE_JOBS: "4"\n'],
  [
    'settings.xml',
    'ï»¿<settings><server><username>me</username><password>\nX</password><httpHeaders><value>X</value></httpHeaders></server><gpg.passphrase>X</gpg.passphrase></settings>',
    'ï»¿<settings><server><username>me</username><password></password><httpHeaders></httpHeaders></server><gpg.passphrase></gpg.passphrase></settings>',
  ],
])('%s keeps its settings, and loses what signs in', (_, text, kept) => {
  expect(withoutSecrets(text)).toBe(kept);
  expect(withoutSecrets(kept)).toBe(kept);
});

test("variables that hold passwords are dropped under any program's name for them", () => {
  const names = (
    'PGPASSWORD MYSQL_PWD REDISCLI_AUTH SQLCMDPASSWORD MONGODB_PASS SSHPASS GH_PAT GITLAB_PAT CI_JOB_JWT ' +
    'AZURE_DEVOPS_EXT_PAT GITEA_TOKEN STRIPE_KEY COMPOSER_AUTH DOCKER_AUTH_CONFIG npm_config__auth BUNDLE_GEMS__R__TEST'
  ).split(' ');
  const dropped = { ...Object.fromEntries(names.map((name) => [name, 'X'])), CONNECTION: 'Server=db;Password=X' };
  const kept = {
    PWD: '/a',
    OLDPWD: '/b',
    TOKENIZERS_PARALLELISM: '1',
    GIT_AUTHOR_NAME: 'a',
    GIT_CONFIG_KEY_0: 'a.b',
    PGHOST: 'db',
  };
  expect(confinedEnvironment({ ...dropped, ...kept })).toEqual(kept);
});

test("an address keeps all but its password, and a proxy's is whole", () => {
  const proxy = { https_proxy: 'http://me:X@proxy.test' };
  const given = { DATABASE_URL: 'postgres://me:X@db/shop', GOPROXY: 'https://me:X@r.test,direct', ...proxy };
  expect(confinedEnvironment(given)).toEqual({
    DATABASE_URL: 'postgres://me@db/shop',
    GOPROXY: 'https://r.test,direct',
    ...proxy,
  });
});
