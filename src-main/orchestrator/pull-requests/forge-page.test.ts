import { expect, test } from 'vitest';
import { proposalPage, webAddressOf } from './forge-page';

const proposed = { head: 'fix/a#b&c', base: 'main', title: 'Fix & go', body: 'One\ntwo' };
const pageOf = (address: string, rest = {}, said = '') =>
  new URL(proposalPage(webAddressOf(address), { ...proposed, ...rest }, said));

test.each([
  ['https://name:secret@github.com/acme/shop.git', 'https://github.com/acme/shop'],
  ['git@github.com:acme/shop.git', 'https://github.com/acme/shop'],
  ['ssh://git@ssh.github.com:443/acme/shop.git/', 'https://github.com/acme/shop'],
  ['http://forge.example:3000/acme/shop', 'http://forge.example:3000/acme/shop'],
  ['git@gitlab.com:group/sub/shop.git', 'https://gitlab.com/group/sub/shop'],
  ['git@ssh.dev.azure.com:v3/acme/web/shop', 'https://dev.azure.com/acme/web/_git/shop'],
  ['/srv/git/shop.git', undefined],
  ['../shop', undefined],
  ['C:\\git\\shop', undefined],
  ['file://server/shop.git', undefined],
])('the remote %s is at %s on the web', (remote, address) => {
  expect(webAddressOf(remote)?.href).toBe(address);
});

test("names and words stay text in each forge's page", () => {
  const github = pageOf('git@github.com:acme/shop.git');
  expect(github.pathname).toBe('/acme/shop/compare/main...fix/a%23b%26c');
  expect(Object.fromEntries(github.searchParams)).toEqual({ expand: '1', title: 'Fix & go', body: 'One\ntwo' });

  const gitlab = pageOf('git@gitlab.com:acme/shop.git');
  expect(gitlab.pathname).toBe('/acme/shop/-/merge_requests/new');
  expect(gitlab.searchParams.get('merge_request[source_branch]')).toBe('fix/a#b&c');
  expect(gitlab.searchParams.get('merge_request[description]')).toBe('One\ntwo');

  expect(pageOf('git@bitbucket.org:acme/shop.git').href).toBe(
    'https://bitbucket.org/acme/shop/pull-requests/new?source=fix%2Fa%23b%26c&dest=main',
  );
  expect(pageOf('https://acme@dev.azure.com/acme/web/_git/shop').pathname).toBe(
    '/acme/web/_git/shop/pullrequestcreate',
  );
});

test("a company's own GitLab is known by what it says to a push", () => {
  const said = 'remote:   https://elsewhere.example/acme/shop/-/merge_requests/new?x=1';
  expect(pageOf('git@code.example:acme/shop.git', {}, said).href).toMatch(
    'https://code.example/acme/shop/-/merge_requests/new?',
  );
});

test('a description that would make the link too long to open is left out of it', () => {
  const { searchParams } = pageOf('git@github.com:acme/shop.git', { body: 'word '.repeat(500) });
  expect([...searchParams.keys()]).toEqual(['expand', 'title']);
});
