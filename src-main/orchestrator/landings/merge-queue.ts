import { setImmediate } from 'node:timers/promises';
import type { Run } from '../../../src-shared/log/runs';
import { logFault } from '../../common/diagnostics';
import type { Journal } from '../conversation/journal';
import type { OpenProject } from '../projects/open-project';
import type { Workspaces } from '../runs/work/workspaces';
import { Convoys } from './convoys';
import { rivalsOf } from './landing-receipt';
import type { Convoy, LandRequest, Tried } from './try-landing';
import type { Gate } from './verify/gate';
import { wasBlamed } from './verify/verdicts';

interface Uses {
  journal: Journal;
  project: OpenProject;
  workspaces: Workspaces;
  gate: Gate;
  tryLanding(runs: readonly Run[], request: LandRequest, convoy?: Convoy): Promise<Tried>;
}

/** A run's place in the queue. */
interface Ticket extends PromiseWithResolvers<Tried> {
  number: number;
  run: Run;
  request: LandRequest;
  /** Tickets of one kind can share a convoy. A ticket with no kind goes alone. */
  kind: string | null;
}

/** The changes that wait to land in one folder. */
interface Line {
  /** The parent whose worktree that is, or null for the project. */
  destination: string | null;
  /** A ticket stays here until it is settled, so this includes the convoy that is being tried. */
  tickets: Set<Ticket>;
  convoys: Convoys<Ticket>;
  /** The convoy that is being tried, and the means to call it off. */
  current?: { members: Set<Ticket>; controller: AbortController };
}

/** Takes one conversation's changes to their folders. Those that wait together share one verify and one write. */
export class MergeQueue {
  readonly #uses: Uses;
  readonly #lines = new Map<string | null, Line>();
  #issued = 0;

  constructor(uses: Uses) {
    this.#uses = uses;
  }

  /** Resolves with what became of the run's change. It gives the same outcomes as trying the run alone. */
  async take(run: Run, request: LandRequest): Promise<Tried> {
    const { signal } = request;
    signal.throwIfAborted();
    const line = this.#lineTo(this.#uses.workspaces.destinationOf(run));
    const kind = this.#kindOf(run, request);
    const ticket = { ...Promise.withResolvers<Tried>(), number: ++this.#issued, run, request, kind };
    this.#showWaiting(line, [ticket]);
    line.tickets.add(ticket);
    const leave = (): void => {
      // The convoy's tree holds this change, so it must not land. A write that has begun is waited for.
      if (line.current?.members.has(ticket)) line.current.controller.abort(signal.reason);
      else fail(line, ticket, signal.reason);
    };
    signal.addEventListener('abort', leave);
    return ticket.promise.finally(() => signal.removeEventListener('abort', leave));
  }

  #kindOf(run: Run, request: LandRequest): string | null {
    const { side, accepted, split, anyway, unasked, turnId, ignoresWarnings } = request;
    const { journal, gate } = this.#uses;
    if (side || accepted || split || rivalsOf(journal, run).some(({ landed }) => landed.length > 0)) return null;
    const flags = [anyway, unasked, ignoresWarnings, wasBlamed(run), gate.mayRebuild(run)];
    return JSON.stringify([turnId, ...flags.map(Boolean)]);
  }

  #lineTo(destination: string | null): Line {
    const open = this.#lines.get(destination);
    if (open) return open;
    const line: Line = { destination, tickets: new Set(), convoys: new Convoys() };
    this.#lines.set(destination, line);
    this.#serve(line).catch(logFault);
    return line;
  }

  async #serve(line: Line): Promise<void> {
    for (;;) {
      // Changes that are asked for in one go, or that follow those which have just landed, get to join first.
      await setImmediate();
      const convoy = line.convoys.next(
        [...line.tickets],
        (first, other) => first.kind !== null && first.kind === other.kind,
      );
      if (convoy.length === 0) return void this.#lines.delete(line.destination);
      try {
        await this.#try(line, convoy);
        for (const ticket of convoy)
          if (ticket.request.signal.aborted) fail(line, ticket, ticket.request.signal.reason);
        const unsettled = convoy.filter((ticket) => line.tickets.has(ticket));
        this.#showWaiting(line, unsettled);
      } catch (error) {
        for (const ticket of convoy) fail(line, ticket, error);
      }
    }
  }

  /** Tries a convoy once. The tickets that this does not settle stay in the line. */
  async #try(line: Line, convoy: readonly Ticket[]): Promise<void> {
    const { journal } = this.#uses;
    const [first] = convoy;
    if (!first) return;
    const { members, controller } = (line.current = { members: new Set(convoy), controller: new AbortController() });
    const leaveOut: Convoy['leaveOut'] = (index, outcome) => {
      const ticket = convoy[index];
      if (!ticket) return;
      members.delete(ticket);
      if (outcome) settle(line, ticket, { outcome });
      // Its conflict is judged once the others have landed or failed. It must be first by then, or it could wait again.
      else line.tickets = new Set([ticket, ...line.tickets]);
    };
    const runs = convoy.map(({ run }) => run);
    try {
      const request = { ...first.request, signal: controller.signal };
      const tried = await this.#uses.tryLanding(runs, request, { trials: line.convoys.trials, leaveOut });
      this.#conclude(line, [...members], tried);
    } catch (error) {
      const hasLanded = runs.some(({ id }) => journal.run(id).landing.state === 'landed');
      if (hasLanded || journal.fault || convoy.length === 1) throw error;
      // One change may be the cause, as when a file of its own cannot be written.
      if (!controller.signal.aborted) line.convoys.breakUp([...members]);
    } finally {
      line.current = undefined;
    }
  }

  #conclude(line: Line, members: readonly Ticket[], tried: Tried): void {
    const { outcome, verification } = tried;
    const { convoys } = line;
    const settleAll = (tickets = members): void => tickets.forEach((ticket) => settle(line, ticket, tried));
    if (members.length === 0) return;
    if (outcome.kind === 'landed') {
      convoys.passed(members);
      settleAll();
    } else if (outcome.kind === 'waits') {
      settleAll(members.filter(({ run }) => outcome.warnings?.has(run.id) ?? true));
    } else if (convoys.failed(members, outcome.kind === 'refused' ? verification : undefined)) settleAll();
  }

  /** With no verify command the wait is too short for a place to be worth showing. */
  #showWaiting({ destination }: Line, tickets: readonly Ticket[]): void {
    const { journal, project } = this.#uses;
    const hasPlaces = project.commands() !== null;
    for (const { run, number } of tickets) {
      const queue = hasPlaces ? { destination, ticket: number } : undefined;
      if (!journal.run(run.id).queue)
        journal.append({ type: 'run_activity', runId: run.id, activity: 'landing', queue });
    }
  }
}

function settle(line: Line, ticket: Ticket, tried: Tried): void {
  line.tickets.delete(ticket);
  ticket.resolve(tried);
}

function fail(line: Line, ticket: Ticket, error: unknown): void {
  line.tickets.delete(ticket);
  ticket.reject(error);
}
