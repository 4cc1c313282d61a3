import { Ajv2020 } from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parametersOf } from './schemas';

const [text, number] = [{ type: 'string' }, { type: 'number' }];
const converted = (member: unknown, rest = {}) =>
  parametersOf({ properties: { a: member }, ...rest }).schema.properties.a;

test.each([
  [
    'a draft-07 tuple',
    { type: 'array', items: [number, text], additionalItems: false, minItems: 2 },
    { type: 'array', minItems: 2, items: { anyOf: [number, text] }, description: '(in order: number, string)' },
  ],
  [
    'a newer tuple',
    { type: 'array', prefixItems: [number, number], items: false },
    { type: 'array', items: number, description: '(in order: number, number)' },
  ],
  ['a bare array', { type: 'array' }, { type: 'array', items: {} }],
  ['a list of types', { type: ['array', 'null'] }, { anyOf: [{ type: 'array', items: {} }, { type: 'null' }] }],
  ['a free object', { type: 'object', properties: {}, propertyNames: text }, { type: 'object' }],
  ['a constant', { const: 'on' }, { type: 'string', enum: ['on'] }],
  ['numbers to choose from', { type: 'integer', enum: [1, 2] }, { type: 'integer', description: '(one of: 1, 2)' }],
  [
    'a pattern and a format',
    { type: 'string', description: 'Who.', format: 'uri', pattern: '^(?!x)', maxLength: 65_536 },
    { type: 'string', description: 'Who. (format: uri; pattern: ^(?!x))' },
  ],
  ['a type from Python', { type: 'int', minimum: 1, title: 'A', 'x-mine': 1 }, { type: 'integer', minimum: 1 }],
  ['true', true, {}],
  ['a reference to elsewhere', { $ref: 'other.json#/a', description: 'Kept.' }, { description: 'Kept.' }],
])('%s is converted', (_, written, sent) => {
  expect(converted(written)).toEqual(sent);
});

test('references are written out, and one within itself is left open', () => {
  const node = {
    type: 'object',
    properties: { name: text, next: { $ref: '#/$defs/a~1node' } },
    required: ['name', 'gone'],
  };
  expect(
    converted({ allOf: [{ $ref: '#/$defs/a~1node' }], description: 'First.' }, { $defs: { 'a/node': node } }),
  ).toEqual({
    type: 'object',
    description: 'First.',
    properties: { name: text, next: { type: 'object' } },
    required: ['name'],
  });
});

test('references that multiply give a small schema that keeps every parameter', () => {
  const level = (n: number) =>
    Object.fromEntries('abcdefgh'.split('').map((name) => [name, { $ref: `#/$defs/${n + 1}` }]));
  const $defs = Object.fromEntries(Array.from({ length: 30 }, (_, n) => [n, { properties: level(n) }]));
  const { schema } = parametersOf({ $ref: '#/$defs/0', $defs });
  expect(Object.keys(schema.properties)).toHaveLength(8);
  expect(JSON.stringify(schema).length).toBeLessThan(20_000);
});

test('alternatives at the top keep every choice of a shared parameter', () => {
  const oneOf = ['add', 'drop'].map((action) => ({ properties: { action: { const: action } } }));
  expect(parametersOf({ oneOf }).schema.properties.action.anyOf.flatMap((each) => each.enum)).toEqual(['add', 'drop']);
});

/** What one provider or another refuses, by its users' reports. */
function faultsIn(schema: Record<string, unknown>): string[] {
  const taken =
    /^(type|description|enum|anyOf|items|properties|required|additionalProperties|(min|max)(imum|Length|Items))$/;
  const { type, items, properties = {}, required = [], anyOf = [], additionalProperties } = schema;
  const inner = [items, additionalProperties, ...anyOf, ...Object.values(properties)].filter(
    (each) => each && each !== true,
  );
  return [
    ...Object.keys(schema).filter((key) => !taken.test(key)),
    ...(Array.isArray(type) || Array.isArray(items) || (type === 'array') !== Boolean(items) ? ['shape'] : []),
    ...(schema.enum?.filter((value) => typeof value !== 'string' || !value) ?? []).map(() => 'enum'),
    ...required.filter((name) => !Object.hasOwn(properties, name)),
    ...inner.flatMap(faultsIn),
  ];
}

test('whatever a server sends becomes a schema that every provider takes', () => {
  const { schema } = fc.letrec((tie) => {
    const inner = fc.oneof({ maxDepth: 3 }, fc.constantFrom(true, false, null, 'string', text), tie('schema'));
    const list = fc.array(inner, { maxLength: 2 });
    const name = fc.constantFrom('a', 'b', '$filter', '_filter', 'ids[]', '', 'é'.repeat(70));
    const members = fc.dictionary(name, inner, { maxKeys: 3 });
    const keys = {
      type: fc.constantFrom('array', 'object', 'string', 'any', ['array', 'null'], 7),
      properties: members,
      $defs: members,
      required: fc.oneof(fc.array(name, { maxLength: 3 }), fc.boolean()),
      items: fc.oneof(inner, list),
      anyOf: list,
      allOf: list,
      additionalProperties: inner,
      enum: fc.array(fc.constantFrom('x', '', 1, null, []), { maxLength: 3 }),
      $ref: fc.constantFrom('#', '#/$defs/a', '#/properties/b', '#/%'),
      exclusiveMinimum: fc.boolean(),
      minItems: fc.constantFrom(-1, 1.5, 2),
    };
    return {
      schema: fc
        .subarray(Object.keys(keys), { maxLength: 5 })
        .chain((some) => fc.record(Object.fromEntries(some.map((key) => [key, keys[key]])))),
    };
  });
  const ajv = new Ajv2020();
  fc.assert(
    fc.property(schema, (written) => {
      const sent = parametersOf(written).schema;
      expect(ajv.validateSchema(sent)).toBe(true);
      expect([sent.type, sent.anyOf, sent.enum, faultsIn(sent)]).toEqual(['object', undefined, undefined, []]);
      for (const name of Object.keys(sent.properties)) expect(name).toMatch(/^[\w.-]{1,64}$/);
    }),
    { seed: 8, numRuns: 1000 },
  );
});
