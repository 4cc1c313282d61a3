import { type Agent, type AgentCheck, PRODUCTS } from '../../../src-shared/agents';
import { messageOf } from '../../../src-shared/problem';
import { secondsSchema, type Thinking } from '../../../src-shared/settings/settings';
import { oneLine } from '../../../src-shared/text';
import { DefinitionError, type Warn } from '../fault';
import { needsDescription } from '../finding/documents';
import { nameOf } from '../names';
import { MAX_FILE_BYTES, normalize, tooLarge } from '../text';
import { readCodex } from './codex';
import { type Field, fieldNamed, fold, misspeltRestriction } from './field-names';
import { splitFrontMatter } from './front-matter';
import { type Entry, readHeader } from './header';
import { reportIgnored } from './ignored-fields';
import { type Dialect, type Reading, remark } from './reading';
import { refuseStrayTools } from './stray-tools';
import { readTools } from './tool-rules';
import { flagOf, isBlank, mapOf, textOf, textsOf, unquote, wrong } from './values';

const MAX_WARNINGS = 50;
const THINKING: [RegExp, Thinking][] = [
  [/^(off|none|false|no)$/i, 'off'],
  [/^(low|minimal)$/i, 'low'],
  [/^(med|medium|true|yes|on)$/i, 'medium'],
  [/^(high|xhigh|max|ultra)$/i, 'high'],
];

/** Parses a definition, and never throws. `path` names an agent that does not name itself. */
export function checkAgent(text: string, path: string, dialect: Dialect = 'muster'): AgentCheck {
  const [warnings, notes] = [new Set<string>(), new Set<string>()];
  const warn: Warn = (warning) => warnings.add(oneLine(warning, 240));
  const note: Warn = (said) => notes.add(oneLine(said, 240));
  try {
    const agent = parseAgent(text, path, { dialect, warn, note });
    return {
      ok: true,
      agent,
      warnings: [...warnings].slice(0, MAX_WARNINGS),
      notes: [...notes].slice(0, MAX_WARNINGS),
    };
  } catch (error) {
    return { ok: false, message: messageOf(error), line: error instanceof DefinitionError ? error.line : null };
  }
}

function parseAgent(raw: string, path: string, reading: Reading): Agent {
  const { dialect, warn } = reading;
  if (Buffer.byteLength(raw) > MAX_FILE_BYTES) throw tooLarge();
  const text = normalize(raw);
  if (!text.trim()) throw new DefinitionError(null, 'The file is empty. Write a prompt in it, or delete it.');
  if (text.includes('\0') || text.startsWith('{\\rtf')) {
    throw new DefinitionError(null, 'The file is not plain text. Save it as plain text in UTF-8.');
  }
  const front = dialect === 'codex' ? null : splitFrontMatter(text);
  const { fields, others } = sortFields(front ? readHeader(front) : readCodex(text, reading));
  refuseIfUnusable(fields);
  if (front && !fields.has('tools')) refuseStrayTools(front, fields.get('disallowedTools')?.line);
  reportIgnored([...others.values()], reading);

  const body = front?.body.trim();
  if (body && fields.has('prompt')) warn('The prompt field is ignored: the text below the front matter is the prompt.');
  const prompt = body || (textOf(fields.get('prompt')) ?? '');
  if (!prompt) warn(front ? 'There is no prompt. Write one below the front matter.' : 'There is no prompt.');
  const description = textOf(fields.get('description'));
  if (!description && dialect !== 'muster' && needsDescription(dialect)) {
    throw new DefinitionError(
      null,
      `There is no description, so ${PRODUCTS[dialect]} does not load it either. Add one.`,
    );
  }
  if (!description) warn('There is no description, which the main agent needs to choose this agent.');

  return {
    name: nameOf(fields.get('name'), path, (text) => remark(reading, text)),
    description: description ?? '',
    prompt,
    models: modelsOf(fields.get('model')).map((model) => (dialect === 'cursor' && model === 'fast' ? 'low' : model)),
    thinking: thinkingOf(fields.get('thinking'), warn),
    ...readTools(fields, reading),
    ...(isManualOnly(fields, others) && { manualOnly: true }),
    ...skillsOf(fields.get('skills')),
    timeoutSeconds: timeoutOf(fields.get('timeoutSeconds')),
    maxSteps: stepsOf(fields.get('maxSteps')),
    color: colorOf(fields.get('color'), (text) => remark(reading, text)),
  };
}

/** Separates the fields that Muster reads from the `others`, which are keyed by their folded names. */
function sortFields(entries: readonly Entry[]): { fields: Map<Field, Entry>; others: Map<string, Entry> } {
  const fields = new Map<Field, Entry>();
  const others = new Map<string, Entry>();
  for (const entry of entries) {
    const field = fieldNamed(entry.key);
    if (!field) {
      const meant = misspeltRestriction(entry.key);
      if (meant) throw new DefinitionError(entry.line, `"${entry.key}" is not a field. Is it ${meant}?`);
      others.set(fold(entry.key), entry);
      continue;
    }
    const earlier = fields.get(field);
    if (earlier) {
      throw new DefinitionError(entry.line, `${entry.key} repeats ${earlier.key} on line ${earlier.line}. Keep one.`);
    }
    fields.set(field, entry);
  }
  return { fields, others };
}

/** Copilot says this with `disable-model-invocation` or the older `infer`, and OpenCode with `mode`. */
function isManualOnly(fields: Map<Field, Entry>, others: Map<string, Entry>): boolean {
  if (fields.has('disableModelInvocation')) return flagOf(fields.get('disableModelInvocation'));
  return others.get('infer')?.value === 'false' || others.get('mode')?.value === 'primary';
}

function refuseIfUnusable(fields: Map<Field, Entry>): void {
  const disable = fields.get('disable');
  if (disable && flagOf(disable)) {
    throw new DefinitionError(disable.line, `This agent is switched off. Remove ${disable.key} to use it.`);
  }
  const kind = fields.get('kind');
  if (kind && textOf(kind) === 'remote') throw wrong(kind, 'local: Muster does not run remote agents');
}

function modelsOf(entry: Entry | undefined): string[] {
  if (!entry) return [];
  const preference = mapOf(entry.value);
  if (preference && !preference.has('prefer')) throw wrong(entry, 'a model, a list, or {prefer, fallbacks}');
  const values = preference ? [preference.get('prefer'), preference.get('fallbacks')] : [entry.value];
  const models = values
    .flatMap((value) => textsOf(entry, value ?? null))
    .flatMap((text) => text.split(/[,|](?![^[]{0,100}\])/))
    .map((model) =>
      unquote(model)
        .replace(/^'(.*)'$/, '$1')
        .replace(/^(low|med|high|inherit)$/i, (word) => word.toLowerCase()),
    )
    .map((model) => model.replace(/^medium$/i, 'med'))
    .filter(Boolean);
  return models.includes('inherit') ? models.slice(0, models.indexOf('inherit')) : models;
}

function skillsOf(entry: Entry | undefined): Pick<Agent, 'skills'> {
  const names = entry ? textsOf(entry).flatMap((text) => text.split(',')) : [];
  const skills = [...new Set(names.map(unquote).filter(Boolean))];
  return skills.length > 0 ? { skills } : {};
}

function thinkingOf(entry: Entry | undefined, warn: Warn): Thinking | null {
  if (!entry || isBlank(entry.value) || entry.value === 'inherit') return null;
  const word = typeof entry.value === 'string' ? unquote(entry.value) : '';
  const level = THINKING.find(([pattern]) => pattern.test(word))?.[1] ?? null;
  if (!level) warn(`${entry.key} is ignored: it must be off, low, medium or high.`);
  return level;
}

function timeoutOf(entry: Entry | undefined): number | null {
  const text = textOf(entry);
  if (!entry || text === null) return null;
  const unit = fold(entry.key).replace('timeout', '');
  const seconds = unit === 'ms' ? Number(text) / 1000 : Number(text) * (unit === 'mins' ? 60 : 1);
  if (!secondsSchema.safeParse(seconds).success) throw wrong(entry, 'a number above 0, and less than 23 days');
  return seconds;
}

function stepsOf(entry: Entry | undefined): number | null {
  const text = textOf(entry);
  if (!entry || text === null) return null;
  if (!Number.isSafeInteger(Number(text)) || Number(text) < 1) throw wrong(entry, 'a whole number above 0');
  return Number(text);
}

function colorOf(entry: Entry | undefined, warn: Warn): string | null {
  if (!entry || isBlank(entry.value)) return null;
  const color = typeof entry.value === 'string' ? unquote(entry.value).toLowerCase() : '';
  if (/^([a-z]{3,20}|#([\da-f]{3,4}|[\da-f]{6}|[\da-f]{8}))$/.test(color)) return color;
  warn(`${entry.key} is ignored: it must be a name such as blue, or #RRGGBB.`);
  return null;
}
