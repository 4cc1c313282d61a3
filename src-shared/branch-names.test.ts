import { expect, test } from 'vitest';
import { suggestBranchName } from './branch-names';

test.each([
  ['Please fix the login form, and add tests for it too', [], 'fix-login-form-add-tests'],
  ['Größe ändern: `a..b` ~^', [], 'größe-ändern-b'],
  ['?!', ['work', 'work-2'], 'work-3'],
  ['Fix', ['Fix/login'], 'fix-2'],
  ['HEAD', [], 'head-2'],
])('%s gets a free name that git accepts', (title, taken, name) => {
  expect(suggestBranchName(title, taken)).toBe(name);
});
