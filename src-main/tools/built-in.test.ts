import { expect, test } from 'vitest';
import { TOOLSETS } from '../../src-shared/settings/toolsets';
import { builtInTools } from './built-in';

test('the tools are those of their toolsets, and add under 3 KB to a request', () => {
  const tools = builtInTools({ mayLeaveSandbox: false });
  expect(tools.map(({ name }) => name)).toEqual([...TOOLSETS.read, ...TOOLSETS.write, ...TOOLSETS.terminal]);
  expect(JSON.stringify(tools).length).toBeLessThan(3000);
});
