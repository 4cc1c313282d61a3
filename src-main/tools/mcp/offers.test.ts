import fc from 'fast-check';
import { expect, test } from 'vitest';
import { joinCommandLine, serverName, splitCommandLine } from '../../../src-shared/settings/mcp';
import { grants } from '../../../src-shared/settings/toolsets';
import { offersOf } from './offers';

const SEEDED = { seed: 6, numRuns: 500 };
const awkward = fc.string({
  unit: fc.constantFrom('a', 'b', '_', '__', '.', '-', ' ', 'é', 'x'.repeat(30)),
  maxLength: 5,
});

test("tool names are valid, unique, and in no other server's toolset", () => {
  const servers = fc.uniqueArray(awkward.map(serverName).filter(Boolean));
  fc.assert(
    fc.property(servers, fc.uniqueArray(awkward), (names, tools) => {
      const listed = tools.map((name) => ({ name, inputSchema: { type: 'object' } }));
      const all = names.flatMap((server) => offersOf(server, listed).map(({ fullName }) => ({ server, fullName })));
      expect(new Set(all.map(({ fullName }) => fullName)).size).toBe(names.length * tools.length);
      for (const { server, fullName } of all) {
        expect(fullName).toMatch(/^[\w-]{1,64}$/);
        expect(names.filter((name) => grants([`mcp:${name}`], fullName))).toEqual([server]);
      }
    }),
    SEEDED,
  );
});

test('a schema gets properties, and loses the alternatives at its top level', () => {
  const anyOf = [{ properties: { id: { type: 'number' } } }, { required: ['slug'] }];
  const inputSchema = { $schema: 'x', type: 'object', anyOf };
  expect(offersOf('a', [{ name: 'b', inputSchema }])[0].parameters).toEqual({
    type: 'object',
    properties: { id: { type: 'number' } },
  });
});

test('a command line comes back from the form as it went in', () => {
  const word = fc.string({ unit: fc.constantFrom('a', ' ', '"', "'", '\\', '$') });
  fc.assert(
    fc.property(fc.array(word), (words) => {
      expect(splitCommandLine(joinCommandLine(words))).toEqual(words);
    }),
    SEEDED,
  );
});
