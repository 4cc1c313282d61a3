import { endingOf } from '../../../src-shared/log/command-ending';
import {
  filesOfRun,
  isUnjudged,
  isUnverified,
  type Landing,
  type Run,
  type Verification,
} from '../../../src-shared/log/runs';
import { describeLandedParts } from '../../../src-shared/log/selected-words';
import { cutMiddle, listSome, oneLine, plural } from '../../../src-shared/text';

/** A report of fewer characters says nothing, so a list of states is sent instead. */
const SHORTEST_REPORT = 300;
const LONGEST_SUMMARY = 16_000;
const COMMANDS_SHOWN = 8;
/** Only a command that carries a file's text, as a here-document does, is this long. */
const LONGEST_COMMAND = 2000;
const DESCENDANTS_SHOWN = 5;
const OUTPUT_SHOWN = 600;

/** Formats reports for a parent, within `limit` characters. Short reports leave their unused share to long ones. */
export function formatReports(runs: readonly Run[], limit: number): string {
  if (runs.length * SHORTEST_REPORT > limit) return formatRoll(runs, limit);
  const whole = runs.map((run) => ({ run, text: formatReport(run, Infinity) }));
  let left = limit;
  for (const [done, report] of whole.toSorted((a, b) => a.text.length - b.text.length).entries()) {
    const share = Math.floor(left / (runs.length - done)) - 1;
    if (report.text.length > share) report.text = formatReport(report.run, share);
    left -= report.text.length + 1;
  }
  return whole.map(({ text }) => text).join('\n');
}

function formatReport(run: Run, limit: number): string {
  const open = `<report id="${run.id}" agent=${JSON.stringify(oneLine(run.agent.name, 40))} state="${run.state}">`;
  const room = limit - open.length - '\n\nSummary:\n\n</report>'.length;
  const whole = inert(run.summary) || '(none)';
  const facts = cutMiddle(inert(factsOf(run).join('\n')), Math.max(Math.floor(room / 2), room - whole.length));
  const share = Math.min(LONGEST_SUMMARY, room - facts.length);
  return `${open}\n${facts}\nSummary:\n${cutMiddle(whole, share, 'subagent_control read has it all')}\n</report>`;
}

/** Escapes report tags, so that a summary cannot close its report or pose as another report with its own evidence. */
function inert(text: string): string {
  return text.replaceAll(/<(?=\s*\/?\s*report\b)/gi, '\\u003c');
}

function factsOf(run: Run): string[] {
  const facts = [`Task: ${oneLine(run.item ?? run.goal, 100)}`];
  if (run.reason) facts.push(`Reason: ${oneLine(run.reason, 500)}`);
  if (run.group?.kind === 'attempts') facts.push(`Attempt: ${run.rank === 1 ? 'chosen' : 'not chosen'}`);
  // A judge reads the reports of completed attempts before any has a rank, and must not know whose each is.
  if (run.group?.kind === 'attempts' && run.group.isMixed && (run.rank !== null || run.state !== 'completed'))
    facts.push(`Model: ${run.model}`);
  // A sealed run's calls and notes can quote what it read.
  if (run.sealedFiles) return [...facts, `Evidence: ${plural(run.evidence.toolCalls, 'tool call')}`];
  if (run.landing.state !== 'none') facts.push(`Landing: ${describeLanding(run.landing)}`);
  const landedParts = describeLandedParts(run);
  if (landedParts) facts.push(landedParts);
  if (isUnjudged(run.landing) || run.landing.verification?.flaky) facts.push(...verifyOutputOf(run.landing));
  if (run.change?.notLanded?.length) {
    facts.push(
      `Not landed: its changes to ${listSome(run.change.notLanded)}. Git ignores them, and the user's own are kept.`,
    );
  }
  return [
    ...facts,
    ...unlandedBelowOf(run),
    `Evidence: ${evidenceOf(run).join('; ')}`,
    ...run.notes.map((note) => `Note: ${oneLine(note, 500)}`),
  ];
}

function unlandedBelowOf({ unlandedBelow = [] }: Run): string[] {
  const rest = unlandedBelow.slice(DESCENDANTS_SHOWN).map(({ id }) => id);
  const lines = unlandedBelow
    .slice(0, DESCENDANTS_SHOWN)
    .map(({ id, goal, landing }) => `${id} (${oneLine(goal, 60)}) is ${oneLine(describeLanding(landing), 600)}`);
  return [...lines, ...(rest.length > 0 ? [listSome(rest)] : [])].map(
    (line) => `Not landed, from a run below it: ${line}`,
  );
}

/** The end of the output names the cause, which the parent needs in order to tell the user. */
export function verifyOutputOf({ verification }: Landing): string[] {
  const end = verification?.output.slice(-OUTPUT_SHOWN).toWellFormed().trim();
  const whose = verification?.outcome === 'passed' ? "The failed verify's" : "Verify's";
  return end ? [`${whose} output ends: ${oneLine(end, OUTPUT_SHOWN)}`] : [];
}

function evidenceOf(run: Run): string[] {
  const { evidence, change, landing } = run;
  const files = filesOfRun(run).map(({ path, additions, deletions }) => `${path} (+${additions} -${deletions})`);
  const commands = evidence.commands
    .slice(-COMMANDS_SHOWN)
    .map(
      (ran) => `\`${oneLine(cutMiddle(ran.command, LONGEST_COMMAND), LONGEST_COMMAND)}\` ${endingOf(ran, run).words}`,
    );
  const earlier = evidence.commands.length - commands.length;
  const { verification, together } = landing;
  const others = verification?.outcome === 'passed' && together?.runIds.length;
  const company = others ? ` together with ${plural(others, 'other change')}` : '';
  return [
    plural(evidence.toolCalls, 'tool call'),
    files.length ? `changed ${listSome(files, 20)}` : 'no files changed',
    commands.length > 0 && `ran ${earlier ? `${plural(earlier, 'command')}, then ` : ''}${commands.join(', ')}`,
    evidence.fetched.length > 0 && `fetched ${listSome(evidence.fetched.map((url) => oneLine(url, 150)))}`,
    change !== null && change.ignored.length > 0 && `left out as ignored: ${listSome(change.ignored)}`,
    verification && `verify command ${VERIFIED[verification.outcome]}${company}`,
  ].filter((part) => typeof part === 'string');
}

const VERIFIED: Record<Verification['outcome'], string> = {
  passed: 'passed',
  failed: 'failed',
  already_failing: 'was already failing before this change',
  could_not_run: 'could not run',
};

const LANDINGS: Record<Landing['state'], string> = {
  none: 'none',
  pending: 'pending (not in the folder until it is landed)',
  landed: 'landed',
  conflict: 'conflict',
  verify_failed: 'verify_failed (not in the folder)',
  discarded: 'discarded',
  undone: 'undone',
};

export function describeLanding(landing: Landing): string {
  const { state, conflicts, note, warning } = landing;
  const head = isUnverified(landing) ? 'landed, unverified' : LANDINGS[state];
  const blame = isUnjudged(landing) && "Verify found no fault of its author's";
  const why = [warning && `${warning} Only the user can land it.`, note].filter(Boolean).join(' ');
  return [head + (conflicts?.length ? ` in ${listSome(conflicts)}` : ''), blame, why].filter(Boolean).join('. ');
}

/** Formats one line for each run. */
export function formatList(runs: readonly Run[]): string {
  const line = (run: Run): string =>
    `${run.id} ${run.state}${run.landing.state === 'none' ? '' : `, ${run.landing.state}`}${describeLandedParts(run) ? ', partly landed' : ''}${isUnverified(run.landing) ? ', unverified' : ''}${run.unlandedBelow?.length ? `, ${run.unlandedBelow.length} below it not landed` : ''}: ${oneLine(run.item ?? run.goal, 60)}`;
  return runs.map(line).join('\n');
}

/** Lists the runs' states when there is no room for their reports. The runs that went wrong come first. */
function formatRoll(runs: readonly Run[], limit: number): string {
  const wrong = runs.filter(({ state }) => state !== 'completed');
  const held = runs.filter(({ state, landing }) => state === 'completed' && landing.state === 'verify_failed');
  const cause = held.find(({ landing }) => isUnjudged(landing))?.landing.note;
  const head = `${plural(runs.length, 'run')} ended, ${runs.length - wrong.length} of them completed. Their reports are too many for your context: subagent_control read gives any one.\n${cause ? `Work is held. ${cause}\n` : ''}`;
  const list = formatList([...new Set([...wrong, ...held, ...runs])]);
  return head + cutMiddle(list, Math.max(0, limit - head.length), 'subagent_control list has them all');
}
