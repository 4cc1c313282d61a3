import { unescape } from 'node:querystring';
import { isObject, type Json } from '../../storage/json-file';

/** Anthropic refuses a request in which a tool has any other name for a parameter. */
const PARAMETER_NAME = /^[\w.-]{1,64}$/;
/** References can multiply a small schema, so a tool's deepest levels are left open until it fits. */
const MAX_NODES = 600;
const DEPTHS = [10, 6, 4, 3, 2];

const TYPES: Record<string, string> = {
  ...Object.fromEntries(['string', 'number', 'integer', 'boolean', 'array', 'object', 'null'].map((t) => [t, t])),
  str: 'string',
  int: 'integer',
  float: 'number',
  bool: 'boolean',
  list: 'array',
  dict: 'object',
};
const BOUNDS: Record<string, string[]> = {
  string: ['minLength', 'maxLength'],
  number: ['minimum', 'maximum'],
  integer: ['minimum', 'maximum'],
  array: ['minItems', 'maxItems'],
};
/** Some providers refuse these keywords or some of their values, so they go into the description for the model. */
const IN_WORDS = ['format', 'pattern', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf', 'uniqueItems', 'default'];

interface Walk {
  root: Json;
  /** The references that are being expanded. None of them may be expanded again within itself. */
  within: readonly string[];
  levelsLeft: number;
  budget: { nodes: number };
}

export interface Parameters {
  schema: Json;
  /** Maps each parameter that was renamed in `schema` to the server's own name for it. */
  ownNames: Map<string, string>;
}

/**
 * Converts a tool's schema to the part of JSON Schema that every provider takes, because a provider refuses a whole
 * request for one tool. The result allows everything that the server's schema allows.
 */
export function parametersOf(written: unknown): Parameters {
  const root = isObject(written) ? written : {};
  let converted: Json = {};
  for (const levelsLeft of DEPTHS) {
    const walk: Walk = { root, within: ['#'], levelsLeft, budget: { nodes: MAX_NODES } };
    converted = convert(asOneObject(root, walk), walk);
    if (walk.budget.nodes >= 0) break;
  }
  const own = Object.keys(propertiesOf(converted));
  const taken = new Set(own);
  const names = new Map(own.map((name) => [name, PARAMETER_NAME.test(name) ? name : freeName(name, taken)]));
  const properties = Object.entries(propertiesOf(converted)).map(([name, each]) => [names.get(name), each]);
  const required = listOf(converted.required).map((name) => names.get(String(name)));
  return {
    schema: { ...converted, properties: Object.fromEntries(properties), ...(required.length > 0 && { required }) },
    ownNames: new Map([...names].flatMap(([name, given]) => (name === given ? [] : [[given, name]]))),
  };
}

function freeName(name: string, taken: Set<string>): string {
  const stem = name.replaceAll(/[^\w.-]/g, '_').slice(0, 58) || '_';
  let free = stem;
  for (let count = 2; taken.has(free); count++) free = `${stem}_${count}`;
  taken.add(free);
  return free;
}

/** No provider takes alternatives at the top of a schema, so their properties are merged into one object. */
function asOneObject(root: Json, walk: Walk): Json {
  const { anyOf, oneOf, enum: _values, const: _value, ...top } = resolved(root, walk).schema;
  const branches = [...listOf(anyOf), ...listOf(oneOf)].map((branch) => resolved(branch, walk).schema);
  const offered = Map.groupBy(
    branches.flatMap((branch) => Object.entries(propertiesOf(branch))),
    ([name]) => name,
  );
  const ofBranches = [...offered].map(([name, each]) => [name, { anyOf: each.map(([, schema]) => schema) }]);
  return { ...top, type: 'object', properties: { ...Object.fromEntries(ofBranches), ...propertiesOf(top) } };
}

/** Returns the schema with its `$ref` and `allOf` merged in. */
function resolved(written: unknown, walk: Walk): { schema: Json; within: readonly string[] } {
  let { within } = walk;
  if (!isObject(written)) return { schema: {}, within };
  const { $ref, allOf, ...own } = written;
  const parts = [...listOf(allOf)];
  if (typeof $ref === 'string') {
    const target = pointedAt($ref, walk.root);
    parts.unshift(within.includes($ref) ? { type: isObject(target) ? target.type : undefined } : target);
    within = [...within, $ref];
  }
  const inner = parts.flatMap((part) =>
    --walk.budget.nodes < -MAX_NODES ? [] : [resolved(part, { ...walk, within })],
  );
  const all = [...inner.map(({ schema }) => schema), own];
  const schema = Object.fromEntries(all.flatMap((part) => Object.entries(part)));
  if (all.length > 1 && schema.properties) {
    schema.properties = Object.fromEntries(all.flatMap((part) => Object.entries(propertiesOf(part))));
    schema.required = all.flatMap((part) => listOf(part.required));
  }
  return { schema, within: [...new Set([within, ...inner.map((each) => each.within)].flat())] };
}

/** Follows a reference. Returns undefined for a reference to another document, which is never fetched. */
function pointedAt(reference: string, root: Json): unknown {
  if (!/^#(\/|$)/.test(reference)) return undefined;
  const steps = reference.split('/').slice(1);
  return steps.reduce<unknown>((at, step) => {
    const key = unescape(step).replaceAll('~1', '/').replaceAll('~0', '~');
    return Array.isArray(at) ? at[Number(key)] : isObject(at) && Object.hasOwn(at, key) ? at[key] : undefined;
  }, root);
}

function convert(written: unknown, outer: Walk): Json {
  const { schema, within } = resolved(written, outer);
  const isLast = --outer.budget.nodes < -MAX_NODES || outer.levelsLeft <= 0;
  const walk: Walk = { ...outer, within, levelsLeft: isLast ? 0 : outer.levelsLeft - 1 };
  const values = 'const' in schema ? [schema.const] : listOf(schema.enum);
  const types = typesOf(schema, values);
  const branches = [...listOf(schema.anyOf), ...listOf(schema.oneOf)];
  const areNames = values.length > 0 && values.every((value) => value === null || (typeof value === 'string' && value));

  const notes = IN_WORDS.filter((key) => schema[key] !== undefined && schema[key] !== null).map(
    (key) =>
      `${key}: ${typeof schema[key] === 'string' && key !== 'default' ? schema[key] : JSON.stringify(schema[key])}`,
  );
  if (values.length > 0 && !areNames) notes.push(`one of: ${values.map((value) => JSON.stringify(value)).join(', ')}`);
  const tuple = tupleOf(schema);
  if (tuple.length > 0) notes.push(`in order: ${tuple.map((item) => nameOfItem(item, walk)).join(', ')}`);

  // Beside a type, alternatives only add conditions, such as which properties must be given.
  const hasOwnShape = types.length > 0 && (types.join() !== 'object' || 'properties' in schema);
  const choices =
    branches.length > 0 && !hasOwnShape && !isLast
      ? branches.map((branch) => convert({ type: schema.type, ...(isObject(branch) && branch) }, walk))
      : types.map((type) => ({
          type,
          ...(type === 'string' && areNames && { enum: [...new Set(values.filter(Boolean))] }),
          ...boundsOf(type, schema),
          ...(type === 'array' && { items: isLast ? {} : itemsOf(schema, walk) }),
          ...(type === 'object' && !isLast && membersOf(schema, walk)),
        }));
  const said = typeof schema.description === 'string' ? schema.description : '';
  const description = [said, notes.length > 0 && `(${notes.join('; ')})`].filter(Boolean).join(' ');
  return { ...anyOf(choices), ...(description && { description }) };
}

function typesOf(schema: Json, values: readonly unknown[]): string[] {
  const named = [schema.type].flat().flatMap((type) => {
    const name = String(type).toLowerCase();
    return type !== undefined && Object.hasOwn(TYPES, name) ? (TYPES[name] ?? []) : [];
  });
  const implied = values.map((value) => (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value));
  const shaped = 'properties' in schema ? ['object'] : 'items' in schema || 'prefixItems' in schema ? ['array'] : [];
  const types = [named, implied, shaped].find((each) => each.length > 0) ?? [];
  return [...new Set(types.length > 0 && schema.nullable === true ? [...types, 'null'] : types)];
}

/** Large bounds are left out, because llama.cpp expands a length into a grammar, and gives up on a large one. */
function boundsOf(type: string, schema: Json): Json {
  const isCount = type === 'string' || type === 'array';
  const bounds = (BOUNDS[type] ?? []).flatMap((key) => {
    const value = schema[key];
    if (typeof value !== 'number' || Math.abs(value) >= (isCount ? 1000 : Number.MAX_SAFE_INTEGER)) return [];
    return isCount && !(Number.isInteger(value) && value >= 0) ? [] : [[key, value] as const];
  });
  return Object.fromEntries(bounds);
}

function tupleOf({ prefixItems, items }: Json): unknown[] {
  return listOf(prefixItems ?? items);
}

function nameOfItem(item: unknown, walk: Walk): string {
  const { description, title, type = 'anything' } = resolved(item, walk).schema;
  return [description, title, type].flat().find((each) => typeof each === 'string') ?? 'anything';
}

/** OpenAI and Gemini refuse an array without `items`, and no single spelling of a tuple suits every provider. */
function itemsOf(schema: Json, walk: Walk): Json {
  const kinds = [...tupleOf(schema), ...[schema.items, schema.additionalItems].filter(isObject)];
  return anyOf(kinds.map((item) => convert(item, walk)));
}

function membersOf(schema: Json, walk: Walk): Json {
  const members = Object.entries(propertiesOf(schema)).filter(([, member]) => member !== false);
  // Draft 3 marks a property itself as required.
  const required = members
    .filter(
      ([name, member]) => listOf(schema.required).includes(name) || (isObject(member) && member.required === true),
    )
    .map(([name]) => name);
  const others = schema.patternProperties ? undefined : schema.additionalProperties;
  return {
    // An empty list would tell some providers that the object holds nothing.
    ...(members.length > 0 && {
      properties: Object.fromEntries(members.map(([name, member]) => [name, convert(member, walk)])),
    }),
    ...(required.length > 0 && { required }),
    ...(isObject(others)
      ? { additionalProperties: convert(others, walk) }
      : others === true && { additionalProperties: true }),
  };
}

function anyOf(choices: readonly Json[]): Json {
  const distinct = [...new Map(choices.map((choice) => [JSON.stringify(choice), choice])).values()];
  if (distinct.some((choice) => !choice.type && !choice.anyOf)) return distinct.length === 1 ? (distinct[0] ?? {}) : {};
  return distinct.length > 1 ? { anyOf: distinct } : (distinct[0] ?? {});
}

function propertiesOf({ properties }: Json): Json {
  return isObject(properties) ? properties : {};
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}
