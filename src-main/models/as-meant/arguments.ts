import { parseJson } from '../../common/parse-json';
import type { StepRequest } from '../models';

/** The part of a JSON Schema that says what a value should look like. */
interface Shape {
  type?: string | string[];
  enum?: unknown[];
  nullable?: boolean;
  anyOf?: Shape[];
  properties?: Record<string, Shape>;
  required?: string[];
  items?: Shape;
  minimum?: number;
  exclusiveMinimum?: number;
  minLength?: number;
  minItems?: number;
  minProperties?: number;
}
type Fields = Record<string, unknown>;
type Offered = StepRequest['tools'][number];

/** Maps the parameter names that models have learnt from other products to Muster's, both as `plainName` gives them. */
const OTHER_NAMES = new Map([
  ['filepath', 'path'],
  ['skill', 'name'],
  ['cmd', 'command'],
  ['oldstring', 'oldtext'],
  ['oldstr', 'oldtext'],
  ['newstring', 'newtext'],
  ['newstr', 'newtext'],
  ['runinbackground', 'background'],
]);

function plainName(name: string): string {
  return name.toLowerCase().replaceAll(/[\s_-]/g, '');
}

/** Finds the tool that a model meant. Some models put a namespace before its name, or a template's token after it. */
export function toolNamed(given: string, tools: readonly Offered[]): Offered | undefined {
  const bare = plainName(given.replace(/^(functions?|tools?|default_api)[.:]|<\|.*|:\d+$/gs, ''));
  const alike = tools.filter(({ name }) => plainName(name) === bare);
  return tools.find(({ name }) => name === given) ?? (alike.length === 1 ? alike[0] : undefined);
}

function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Converts a call's arguments to the shape that its tool declares. Unclear values are left for the tool to refuse. */
export function argumentsAsMeant(args: Fields, { name, parameters }: Offered): Fields {
  const shape = parameters as Shape;
  const [only, ...others] = Object.keys(args);
  const isWrapped = (only === 'arguments' || only === 'parameters') && !others.length && !shape.properties?.[only];
  const inner = isWrapped && (typeof args[only] === 'string' ? parseJson(args[only]) : args[only]);
  return fieldsAsMeant(isFields(inner) ? inner : args, shape, !name.startsWith('mcp__'));
}

function fieldsAsMeant(given: Fields, { properties, required = [] }: Shape, isOwn: boolean): Fields {
  if (!properties) return given;
  const shapes = new Map(Object.entries(properties));
  const nameFor = (key: string): string => {
    if (!isOwn || shapes.has(key)) return key;
    const plain = OTHER_NAMES.get(plainName(key)) ?? plainName(key);
    const name = shapes.keys().find((each) => plainName(each) === plain);
    return name !== undefined && !Object.hasOwn(given, name) ? name : key;
  };
  const fields = Object.entries(given).flatMap(([key, sent]): [string, unknown][] => {
    const name = nameFor(key);
    const shape = shapes.get(name) ?? {};
    const value = valueAsMeant(sent, shape, isOwn);
    return !required.includes(name) && standsForNothing(value, shape, isOwn) ? [] : [[name, value]];
  });
  return Object.fromEntries(fields);
}

/** Lists the types that a shape allows. Alternatives count only if all have known types, which a reference lacks. */
function typesOf({ type = [], anyOf = [] }: Shape): string[] {
  const others = anyOf.map(typesOf);
  return others.every(({ length }) => length > 0) ? [type, ...others].flat() : [type].flat();
}

/**
 * Some models fill every field, and give an empty value where they mean none. In Muster's own tools, an empty value
 * counts only where the schema has a minimum size of 0. In an MCP tool, it counts unless the schema forbids it.
 */
function standsForNothing(value: unknown, shape: Shape, isOwn: boolean): boolean {
  const types = typesOf(shape);
  if (value === null) return isOwn || (types.length > 0 && !types.includes('null') && !shape.nullable);
  if (value === 0) return (shape.minimum ?? 0) > 0 || (shape.exclusiveMinimum ?? -1) >= 0;
  if (isFields(value)) return Object.keys(value).length === 0 && (shape.minProperties ?? Number(isOwn)) > 0;
  if (Array.isArray(value)) return value.length === 0 && (shape.minItems ?? Number(isOwn)) > 0;
  if (value !== '') return false;
  const isText = (types.length === 0 || types.includes('string')) && (shape.enum?.includes('') ?? true);
  return !isText || (shape.minLength ?? Number(isOwn)) > 0;
}

function valueAsMeant(sent: unknown, shape: Shape, isOwn: boolean): unknown {
  const types = typesOf(shape);
  const value = types.length === 0 || sent === null || sent === '' ? sent : ofType(sent, types, shape);
  // Where several alternatives have the value's type, there is no telling which was meant.
  const branch = (type: string): Shape => {
    const [only = shape, ...others] = shape.anyOf?.filter((each) => typesOf(each).includes(type)) ?? [];
    return others.length === 0 && types.length > 0 ? only : shape;
  };
  if (Array.isArray(value)) return value.map((item) => valueAsMeant(item, branch('array').items ?? {}, isOwn));
  if (isFields(value)) return fieldsAsMeant(value, branch('object'), isOwn);
  if (typeof value !== 'string' || !shape.enum || shape.enum.includes(value)) return value;
  return shape.enum.find((each) => typeof each === 'string' && plainName(each) === plainName(value)) ?? value;
}

function hasType(value: unknown, types: readonly string[]): boolean {
  if (typeof value === 'number' && types.includes('integer')) return true;
  return types.includes(value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value);
}

/** A long id loses its last digits as a number, and would then name something else. */
function isRounded(value: unknown): boolean {
  return Number.isInteger(value) && !Number.isSafeInteger(value);
}

function ofType(value: unknown, types: readonly string[], { required = [] }: Shape): unknown {
  if (hasType(value, types)) return value;
  if (isRounded(value)) return value;
  if (typeof value === 'number' && types.includes('string')) return String(value);
  const parsed = typeof value === 'string' ? parseJson(value.replace(/^(True|False)$/, plainName)) : undefined;
  if (parsed === null || (hasType(parsed, types) && !isRounded(parsed))) return parsed;
  // A text that begins like a list is a broken list, and never its only item.
  if (typeof value === 'string' && parsed === undefined && /^\s*(\[\s*["'{]|\{\s*["'])/.test(value)) return value;
  if (types.includes('array')) return [isFields(parsed) ? parsed : value];
  const [field, ...others] = required;
  const isItsOneField = typeof value === 'string' && types.includes('object') && field && others.length === 0;
  return isItsOneField ? { [field]: value } : value;
}
