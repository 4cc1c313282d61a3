import { Ajv, type ValidateFunction } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { messageOf, ProblemError } from '../../../src-shared/problem';

/** A fan-out's runs share one schema object, so it is compiled once. */
const compiled = new WeakMap<object, ValidateFunction>();

/** No line of JSON can begin like this, so a refusal is never mistaken for an answer, whatever the schema. */
const DECLINED = /^[ *_`]*DECLINED[*_`]*:[*_`]*/m;

export const HOW_TO_DECLINE =
  'If you cannot give a true answer, never invent one: write DECLINED: and the reason, in place of the JSON.';

export function outputInstruction(schema: Record<string, unknown>): string {
  return `Your last message must be JSON and nothing else, and satisfy this JSON Schema:\n${JSON.stringify(schema)}\n${HOW_TO_DECLINE}`;
}

/** Returns the run's own words on why it gives no answer, or null if it did not decline. */
export function reasonForDeclining(answer: string): string | null {
  return DECLINED.test(answer) ? answer.replace(DECLINED, '').trim() || 'It gave no reason.' : null;
}

/** Throws when `schema` is not a valid JSON Schema. */
export function compileSchema(schema: Record<string, unknown>): ValidateFunction {
  const known = compiled.get(schema);
  if (known) return known;
  const { $schema: dialect, $async: _async, ...rest } = schema;
  const Validator = typeof dialect === 'string' && dialect.includes('draft-0') ? Ajv : Ajv2020;
  try {
    const validate = new Validator({ strict: false, allErrors: true, validateFormats: false }).compile(rest);
    compiled.set(schema, validate);
    return validate;
  } catch (error) {
    throw new ProblemError(`outputSchema is not a valid JSON Schema: ${messageOf(error)}`);
  }
}

/** Returns the answer as plain JSON with nothing around it, or says what is wrong with it. */
export function checkOutput(schema: Record<string, unknown>, answer: string): { json: string } | { fault: string } {
  if (DECLINED.test(answer)) return { fault: 'it declines' };
  let value: unknown;
  try {
    value = parseAnswer(answer);
  } catch (error) {
    return { fault: `it is not JSON (${messageOf(error)})` };
  }
  const validate = compileSchema(schema);
  if (validate(value)) return { json: JSON.stringify(value) };
  const faults = (validate.errors ?? [])
    .slice(0, 8)
    .map((error) => `${error.instancePath || 'the value'} ${error.message}`);
  return { fault: faults.join('; ') };
}

/** Models often fence their JSON, whatever they are told. */
function parseAnswer(answer: string): unknown {
  try {
    return JSON.parse(answer);
  } catch (error) {
    const fenced = /```(?:json)?[ \t]*\r?\n([\s\S]*)```/i.exec(answer)?.[1];
    if (fenced === undefined) throw error;
    return JSON.parse(fenced);
  }
}
