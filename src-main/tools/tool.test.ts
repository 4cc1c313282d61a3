import { expect, test } from 'vitest';
import { builtInTools } from './built-in';
import { workbench } from './testing/workbench';

test('a command with a parameter that the terminal lacks is refused before anyone is asked', async () => {
  const { call, approvals } = workbench();
  await expect(call('terminal', { command: 'rm -r out', workdir: 'web' })).rejects.toThrow(
    /no parameter "workdir". Its parameters are: command, .*Nothing was done/,
  );
  expect(approvals).toEqual([]);
});

test.each(builtInTools({ mayLeaveSandbox: true }))('$name names the parameters that it has', async (tool) => {
  const names = Object.keys(tool.parameters.properties).join(', ');
  await expect(tool.call({ constructor: 1, force: false }, workbench().context)).rejects.toThrow(
    `no parameter "constructor", "force". Its parameters are: ${names}.`,
  );
});

test('an unknown parameter that is null asks for nothing', async () => {
  expect(await workbench({ a: 'x' }).text('read_file', { path: 'a', encoding: null })).toBe('1\tx');
});
