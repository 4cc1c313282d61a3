interface Schema {
  $ref?: string;
  type?: string | string[];
  const?: unknown;
  enum?: unknown[];
  anyOf?: unknown[];
  oneOf?: unknown[];
  properties?: Record<string, unknown>;
  required?: string[];
  additionalProperties?: unknown;
  items?: unknown;
  minItems?: number;
  minLength?: number;
  minimum?: number;
  exclusiveMinimum?: number;
}

const JSON_RULES = String.raw`
ws ::= (" " | "\n" [ \t]{0,20})?
comma ::= "," ws
char ::= [^"\\\x00-\x1F] | "\\" (["\\/bfnrt] | "u" [0-9a-fA-F]{4})
string ::= "\"" char* "\""
filled ::= "\"" char+ "\""
positive ::= [1-9] [0-9]{0,14}
integer ::= "0" | "-"? positive
number ::= "-"? ("0" | positive) ("." [0-9]{1,15})?
boolean ::= "true" | "false"
null ::= "null"
array ::= "[" ws (value (comma value)* ws)? "]"
object ::= "{" ws (string ":" ws value (comma string ":" ws value)* ws)? "}"
value ::= string | number | boolean | null | array | object`;

/** node-llama-cpp takes this as the end of a call's arguments. */
const END = String.raw`"\n\n\n\n"`;

function literal(value: unknown): string {
  return `"${JSON.stringify(value).replaceAll(/["\\]/g, String.raw`\$&`)}"`;
}

/**
 * Builds a GBNF grammar for a tool's arguments: names, types, choices and required fields. What a grammar cannot say,
 * such as a range, is left to the tool's own check. node-llama-cpp's grammars make every field required, which would
 * have a model invent a dozen values for each subagent.
 */
export function grammarFor(parameters: Record<string, unknown>): string {
  const rules: string[] = [];
  const names = new Map<unknown, string>();

  function ruleFor(schema: unknown): string {
    if (typeof schema !== 'object' || schema === null) return 'value';
    const known = names.get(schema);
    if (known) return known;
    const name = `r${names.size}`;
    names.set(schema, name);
    rules.push(`${name} ::= ${bodyOf(schema)}`);
    return name;
  }

  function bodyOf(schema: Schema): string {
    const { $ref, type, anyOf = schema.oneOf } = schema;
    if ($ref !== undefined) return ruleFor(follow(parameters, $ref));
    if ('const' in schema) return literal(schema.const);
    if (schema.enum?.length) return schema.enum.map(literal).join(' | ');
    if (type === undefined && anyOf?.length) return anyOf.map(ruleFor).join(' | ');
    return [type ?? (schema.properties ? 'object' : 'any')]
      .flat()
      .map((one) => typed(one, schema))
      .join(' | ');
  }

  function typed(type: string, schema: Schema): string {
    if (type === 'object') return objectOf(schema);
    if (type === 'string') return schema.minLength ? 'filled' : 'string';
    if (type === 'integer' && ((schema.minimum ?? 0) > 0 || (schema.exclusiveMinimum ?? -1) >= 0)) return 'positive';
    if (type !== 'array') return ['integer', 'number', 'boolean', 'null'].includes(type) ? type : 'value';
    const item = ruleFor(schema.items);
    return `"[" ws (${item} (comma ${item})* ws)${schema.minItems ? '' : '?'} "]"`;
  }

  /** The required fields come first, and then the others in any order. */
  function objectOf({ properties, required = [], additionalProperties }: Schema): string {
    const keys = Object.keys(properties ?? {});
    if (keys.length === 0) return properties && !additionalProperties ? '"{" ws "}"' : 'object';
    const field = (key: string): string => `${literal(key)} ":" ws ${ruleFor(properties?.[key])}`;
    const needed = keys.filter((key) => required.includes(key)).map(field);
    const others = keys.filter((key) => !required.includes(key)).map(field);
    if (others.length === 0) return `"{" ws ${needed.join(' comma ')} ws "}"`;
    const other = `o${rules.length}`;
    rules.push(`${other} ::= ${others.join(' | ')}`);
    const more = `(comma ${other}){0,${others.length}}`;
    return `"{" ws ${needed.length > 0 ? `${needed.join(' comma ')} ${more} ws` : `(${other} ${more} ws)?`} "}"`;
  }

  const root = ruleFor({ ...parameters, type: 'object' });
  return [`root ::= ${root} ${END}`, ...rules, JSON_RULES].join('\n');
}

function follow(root: unknown, ref: string): unknown {
  if (!ref.startsWith('#')) return null;
  return ref
    .split('/')
    .slice(1)
    .reduce<unknown>((node, key) => (typeof node === 'object' && node !== null ? Reflect.get(node, key) : null), root);
}
