import { type AgentEntry, type AgentListing, PRODUCTS } from '../../src-shared/agents';
import { holdsEveryWord } from '../../src-shared/text';
import { folderName } from '../ui/format';
import { NEW_AGENT } from './agents-store';

export interface AgentRow {
  path: string;
  name: string;
  detail: string;
  color: string | null;
  warnings: string[];
  failed: boolean;
}

export interface AgentGroup {
  title: string;
  rows: AgentRow[];
}

const FROM = Object.values(PRODUCTS).map((product) => `From ${product}`);
/** The headings are in order of precedence: when two agents share a name, the earlier heading wins. */
const HEADINGS = ['This project', ...FROM, 'Yours', 'Built in', ...FROM.map((from) => `${from}, all projects`)];

function headingOf({ source, inHome, builtIn }: AgentEntry): string {
  if (source === 'project') return 'This project';
  if (source === 'user') return builtIn ? 'Built in' : 'Yours';
  return `From ${PRODUCTS[source]}${inHome ? ', all projects' : ''}`;
}

/** Groups the library's files under headings, together with the drafts whose file is missing. */
export function groupAgents({ agents, errors }: AgentListing, drafted: readonly string[]): AgentGroup[] {
  const hidden = agents.flatMap(({ name, hides }) =>
    hides.map((path) => fileRow(path, `Another file is named ${name}`)),
  );
  const listed = new Set([...agents, ...errors, ...hidden].map(({ path }) => path));
  const withoutFile = drafted.filter((path) => !listed.has(path));
  return [
    { title: 'Not saved', rows: withoutFile.map((path) => fileRow(path, path || 'It has no file yet')) },
    { title: 'Did not load', rows: errors.map(({ path, message }) => ({ ...fileRow(path, message), failed: true })) },
    ...HEADINGS.map((title) => ({ title, rows: agents.filter((agent) => headingOf(agent) === title).map(agentRow) })),
    { title: 'Not used', rows: hidden },
  ].filter(({ rows }) => rows.length > 0);
}

/** Keeps the rows that have every word of the query in their name, their description or their heading. */
export function searchAgents(groups: readonly AgentGroup[], query: string): AgentGroup[] {
  return groups
    .map(({ title, rows }) => ({
      title,
      rows: rows.filter(({ name, detail }) => holdsEveryWord(`${name} ${detail} ${title}`, query)),
    }))
    .filter(({ rows }) => rows.length > 0);
}

function agentRow({ path, name, description, color, warnings }: AgentEntry): AgentRow {
  return { path, name, detail: description, color, warnings, failed: false };
}

export function fileRow(path: string, detail: string): AgentRow {
  const name = path === NEW_AGENT ? 'New agent' : folderName(path);
  return { path, name, detail, color: null, warnings: [], failed: false };
}
