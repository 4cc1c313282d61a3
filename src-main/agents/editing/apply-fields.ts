import { isDeepStrictEqual } from 'node:util';
import { type Document, isMap, isNode, isScalar, isSeq } from 'yaml';
import type { Agent, AgentFields, PathRule } from '../../../src-shared/agents';
import { ProblemError } from '../../../src-shared/problem';
import { type Field, fieldNamed } from '../parsing/field-names';
import { type FrontMatter, joinFrontMatter, splitFrontMatter } from '../parsing/front-matter';
import { isJson, parseHeader, readHeader } from '../parsing/header';
import { checkAgent } from '../parsing/parse';
import type { Dialect } from '../parsing/reading';
import { normalize } from '../text';
import { fieldWord, toolWords } from './product-words';

/** Puts a form's fields into a file's text, and keeps its other fields, its comments and its dialect. */
export function applyFields(raw: string, fields: AgentFields, path = '', dialect: Dialect = 'muster'): string {
  if (dialect === 'codex')
    throw new ProblemError('The form cannot change a TOML file. Edit its text, or duplicate it.');
  const text = normalize(raw);
  const front = splitFrontMatter(text);
  // This call throws if the header is not a set of fields, or if its aliases expand without bound.
  readHeader(front);
  const current = checkAgent(text, path || 'unnamed file', dialect);
  const isNew = (key: keyof Agent): boolean =>
    fields[key] !== undefined && !(current.ok && isDeepStrictEqual(current.agent[key], fields[key]));

  const changes = headerValues(fields).filter(([key]) => isNew(key));
  const body = isNew('prompt') ? `${fields.prompt?.trimEnd()}\n` : front.body;
  if (changes.length === 0 && body === front.body) return text;
  if (!front.fences) {
    const set = changes.filter(([, , value]) => value !== null).map(([, field, value]) => [field, value] as const);
    return joinFrontMatter(Object.fromEntries(set), body);
  }
  const header =
    changes.length === 0 ? front.header : changeHeader(front, changes, dialect, current.ok ? current.agent : null);
  return [front.fences[0], header, front.fences[1], body].join('\n');
}

/** A change is the form's key, the file's field and the new value. A null value removes the field. */
type Change = [keyof Agent, Field, unknown];

function headerValues(fields: AgentFields): Change[] {
  const { models = [], disallowedTools = [], skills = [] } = fields;
  return [
    ['name', 'name', fields.name || null],
    ['description', 'description', fields.description || null],
    ['models', 'model', models.length > 1 ? models : (models[0] ?? null)],
    ['thinking', 'thinking', fields.thinking],
    ['tools', 'tools', fields.tools],
    ['disallowedTools', 'disallowedTools', disallowedTools.length > 0 ? disallowedTools : null],
    ['pathRules', 'permission', permissionOf(fields.pathRules ?? [])],
    ['subagents', 'agents', fields.subagents ?? null],
    ['manualOnly', 'disableModelInvocation', fields.manualOnly || null],
    ['skills', 'skills', skills.length > 0 ? skills : null],
    ['timeoutSeconds', 'timeoutSeconds', fields.timeoutSeconds],
    ['maxSteps', 'maxSteps', fields.maxSteps],
    ['color', 'color', fields.color],
  ];
}

function permissionOf(rules: readonly PathRule[]): Record<string, Record<string, string>> | null {
  const permission: Record<string, Record<string, string>> = {};
  for (const { action, pattern, allow } of rules)
    permission[action] = { ...permission[action], [pattern]: allow ? 'allow' : 'deny' };
  return rules.length > 0 ? permission : null;
}

function changeHeader(front: FrontMatter, changes: readonly Change[], dialect: Dialect, before: Agent | null): string {
  const document: Document = parseHeader(front, 'core').document;
  for (const [, field, given] of changes) {
    const keys = isMap(document.contents) ? document.contents.items.map(({ key }) => isScalar(key) && key.value) : [];
    const written = keys.find((key) => typeof key === 'string' && fieldNamed(key) === field);
    // A field keeps the name that the file gave it. A timeout does not, because its name also gives its unit.
    const key = field === 'timeoutSeconds' || !written ? fieldWord(field, dialect) : written;
    const old = field === 'tools' ? document.get(key, true) : null;
    let value = key === 'timeout_mins' && typeof given === 'number' ? given / 60 : given;
    if (Array.isArray(given) && (field === 'tools' || (field === 'disallowedTools' && dialect === 'claude'))) {
      value = toolWords(given, isNode(old) ? old.toJSON() : null, dialect, before?.tools ?? null);
    }
    if (written && (value === null || written !== key)) document.delete(written);
    if (value === null) continue;
    if (isSeq(old) && Array.isArray(value)) {
      // The names that stay keep their quotes and comments.
      const { items } = old;
      old.items = value.map((name: unknown) => items.find((item) => isScalar(item) && item.value === name) ?? name);
      continue;
    }
    document.set(key, typeof value === 'object' ? document.createNode(value, { flow: Array.isArray(value) }) : value);
  }
  if (isJson(front)) return JSON.stringify(document.toJS(), null, 2);
  if (document.contents === null || (isMap(document.contents) && document.contents.items.length === 0)) return '';
  return document
    .toString({ lineWidth: 0, doubleQuotedMinMultiLineLength: Infinity, flowCollectionPadding: false })
    .trimEnd();
}
