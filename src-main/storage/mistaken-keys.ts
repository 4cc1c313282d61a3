import { z } from 'zod';
import { isObject } from './json-file';

/**
 * Describes the keys that the schema would pass over, though they were plainly meant as settings: in another letter
 * case, with dots, or outside their section. A budget under such a key would not hold, and nothing would say so.
 */
export function mistakenKeys(schema: z.core.$ZodType, value: unknown, at = ''): string[] {
  const inner = unwrap(schema);
  const fields = fieldsOf(inner);
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([key, child]) => {
    if (inner instanceof z.ZodRecord) return mistakenKeys(inner.valueType, child, `${at}${key}.`);
    const field = fields.get(key);
    if (field) return mistakenKeys(field, child, `${at}${key}.`);
    const meant = pathsIn(inner).find((path) => standsFor(key, path));
    if (!meant) return [];
    const written = meant.reduceRight((inside, name) => `{ "${name}": ${inside} }`, '…').slice(2, -2);
    return [`${at}${key}: not a setting. Write it as ${written}`];
  });
}

/** A single word, such as `models`, could belong to any section, so only a longer name counts outside its own. */
function standsFor(key: string, path: readonly string[]): boolean {
  const last = path.at(-1) ?? '';
  return fold(key) === fold(path.join('')) || (/[A-Z]/.test(last) && fold(key) === fold(last));
}

/** Returns the path of every setting in a schema. The schema's own keys come first. */
function pathsIn(schema: z.core.$ZodType): string[][] {
  const fields = [...fieldsOf(unwrap(schema))];
  return [
    ...fields.map(([key]) => [key]),
    ...fields.flatMap(([key, field]) => pathsIn(field).map((path) => [key, ...path])),
  ];
}

function fieldsOf(schema: z.core.$ZodType): Map<string, z.core.$ZodType> {
  return new Map(schema instanceof z.ZodObject ? Object.entries<z.core.$ZodType>(schema.shape) : []);
}

function unwrap(schema: z.core.$ZodType): z.core.$ZodType {
  const isWrapped =
    schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault || schema instanceof z.ZodOptional;
  return isWrapped ? unwrap(schema.unwrap()) : schema;
}

/** Ignores case and separators, but no other punctuation: a key such as `//mode` has been set aside on purpose. */
function fold(name: string): string {
  return name.toLowerCase().replaceAll(/[\s._-]/g, '');
}
