import type { EventBody, LogEvent } from '../../src-shared/log/events';
import { foldRuns } from '../../src-shared/log/fold-runs';
import type { Reply } from '../../src-shared/log/messages';
import type { Landing, Run, RunSpec } from '../../src-shared/log/runs';
import { foldTranscript } from '../conversation/fold-transcript';
import { EMPTY_TRANSCRIPT } from '../conversation/transcript';

/** Numbers the events from `first`. */
export function logged(bodies: EventBody[], first = 1): LogEvent[] {
  return bodies.map((body, index) => ({ ...body, seq: first + index, at: (first + index) * 1000 }));
}

export function transcriptOf(...bodies: EventBody[]) {
  return foldTranscript(EMPTY_TRANSCRIPT, logged(bodies));
}

export function said(text: string, turnId = text): EventBody[] {
  return [
    { type: 'turn_started', turnId, strategy: 'chat' },
    { type: 'message', runId: null, origin: 'user', text },
  ];
}

export function replied(reply: Partial<Reply>, { runId = null as string | null, saw = Infinity } = {}): EventBody {
  const usage = { inputTokens: 90, outputTokens: 10, costUsd: 0.25 };
  return {
    type: 'reply',
    runId,
    saw,
    contextWindow: 1000,
    reply: { text: '', thinking: '', toolCalls: [], stop: 'end', model: 'local/scripted', usage, ...reply },
  };
}

export function queued(id: string, spec: Partial<RunSpec> = {}): EventBody {
  const agent = {
    name: 'worker',
    description: '',
    prompt: '',
    models: [],
    thinking: null,
    tools: null,
    disallowedTools: [],
    timeoutSeconds: null,
    maxSteps: null,
    color: null,
  };
  return {
    type: 'run_queued',
    runId: id,
    spec: {
      id,
      parentId: null,
      turnId: 'turn',
      batchId: 'batch',
      taskId: null,
      group: null,
      item: null,
      role: null,
      depth: 1,
      goal: `Task ${id}`,
      context: '',
      agent,
      model: 'local/scripted',
      tools: [],
      after: [],
      maxSteps: 10,
      timeoutSeconds: 60,
      outputSchema: null,
      sealedFiles: null,
      notes: [],
      ...spec,
    },
  };
}

export function run(id: string, facts: Partial<Run> = {}): Run {
  const runs = new Map<string, Run>();
  foldRuns(runs, [], logged([queued(id)])[0]!);
  return { ...runs.get(id)!, ...facts };
}

/** A completed run that changed these files. */
export function finished(
  id: string,
  paths: string[],
  landing: Landing = { state: 'pending' },
  facts: Partial<Run> = {},
): Run {
  const files = paths.map((path) => ({ path, status: 'modified' as const, additions: 1, deletions: 0, binary: false }));
  return run(id, {
    state: 'completed',
    landing,
    change: { base: 'a', result: 'b', files, ignored: [], builtOn: [] },
    ...facts,
  });
}

/** A run's capture of these files. A path that begins with "-" is deleted. */
export function captured(runId: string, ...paths: string[]): EventBody {
  const files = paths.map((path) => ({
    path: path.replace(/^-/, ''),
    status: path.startsWith('-') ? ('deleted' as const) : ('modified' as const),
    additions: 1,
    deletions: 0,
    binary: false,
  }));
  return { type: 'run_captured', runId, change: { base: 'a', result: 'b', files, ignored: [], builtOn: [] } };
}

export function landingBecame(runId: string, state: Landing['state']): EventBody {
  const applied = state === 'landed' ? { base: 'a', result: 'b' } : undefined;
  return { type: 'landing_changed', runId, landing: { state, applied } };
}

export function began(runId: string): EventBody {
  return { type: 'run_started', runId, isolation: null };
}

export function completed(runId: string, summary = runId): EventBody {
  return { type: 'run_ended', runId, state: 'completed', reason: null, summary };
}

export function byId(...runs: Run[]): Map<string, Run> {
  return new Map(runs.map((each) => [each.id, each]));
}
