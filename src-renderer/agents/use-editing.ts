import { useEffect, useState } from 'react';
import type { AgentFields, AgentFile, AgentPreview } from '../../src-shared/agents';
import type { Result } from '../../src-shared/ipc';
import type { Problem } from '../../src-shared/problem';
import { call } from '../app/bridge';
import { useRequest } from '../app/use-request';
import { type AgentDraft, BLANK_DRAFT, setAgentDraft, useAgentDrafts } from './agent-drafts';
import { NEW_AGENT, selectAgent } from './agents-store';
import { changedFields } from './changed-fields';

export interface Editing {
  /** The file on disk. It is undefined until it has been read, and null when there is no such file. */
  file: AgentFile | null | undefined;
  /** The user's version, which equals the file until they edit it. It is null when there is no file and no edit. */
  draft: AgentDraft | null;
  unsaved: boolean;
  preview: AgentPreview | undefined;
  problem: Problem | null;
  setProblem: (problem: Problem | null) => void;
  editFields: (fields: AgentFields) => void;
  editText: (text: string) => void;
  /** Writes the form's changes into the draft's text and reads the form from it. Resolves to whether the text loads. */
  settle: () => Promise<boolean>;
  /** Saves over the version `over`, by default the one that the draft began from. Creates the file if there is none. */
  save: (over?: string) => Promise<void>;
  saveCopy: () => Promise<void>;
  discard: () => void;
}

interface Options {
  project: string | null;
  path: string;
  /** The file is read again whenever this number changes. */
  changes: number;
  onChanged: () => void;
}

export function useEditing({ project, path, changes, onChanged }: Options): Editing {
  const [read, setRead] = useState<Result<AgentFile | null> | undefined>(
    path === NEW_AGENT ? { ok: true, value: null } : undefined,
  );
  const [refusal, setRefusal] = useState<Problem | null>(null);
  useEffect(() => {
    if (path !== NEW_AGENT) void call('agents.read', { project, path }).then(setRead);
  }, [project, path, changes]);

  const file = read && (read.ok ? read.value : null);
  const stored = useAgentDrafts((drafts) => drafts[path]);
  const original = file ? draftOf(file) : path === NEW_AGENT ? BLANK_DRAFT : null;
  const draft = stored ?? original;
  const edit = { text: draft?.text ?? '', fields: draft?.fields ?? {} };
  const toPreview = { ...edit, fileName: path };
  const preview = useRequest('agents.preview', toPreview);
  const latest = (): AgentDraft | undefined => useAgentDrafts.getState()[path];

  function change(changed: Partial<AgentDraft>): void {
    if (!draft) return;
    const next = { ...draft, ...changed };
    setRefusal(null);
    setAgentDraft(path, next.text === original?.text && !Object.keys(next.fields).length ? null : next);
  }

  function moveTo(made: Result<string>): void {
    if (!made.ok) return setRefusal(made.problem);
    if (latest() === stored) setAgentDraft(path, null);
    selectAgent(made.value);
    onChanged();
  }

  async function save(over?: string): Promise<void> {
    if (!draft) return;
    setRefusal(null);
    if (!file) return moveTo(await call('agents.create', { project, ...edit, from: path }));
    const result = await call('agents.save', { project, path, ...edit, version: over ?? draft.version });
    if (!result.ok) return setRefusal(result.problem);
    const { saved, file: now } = result.value;
    const typedSince = latest() === stored ? null : latest();
    setRead({ ok: true, value: now });
    if (saved && now) setAgentDraft(path, typedSince ? { ...typedSince, version: now.version } : null);
    onChanged();
  }

  async function fetchPreview(): Promise<AgentPreview | null> {
    const result = await call('agents.preview', toPreview);
    if (!result.ok) setRefusal(result.problem);
    return result.ok ? result.value : null;
  }

  return {
    file,
    draft,
    unsaved: stored !== undefined,
    preview: preview.value,
    problem: refusal ?? (read?.ok === false ? read.problem : (preview.problem ?? null)),
    setProblem: setRefusal,
    editFields: (fields) => change({ fields: changedFields(draft?.agent ?? null, { ...edit.fields, ...fields }) }),
    editText: (text) => change({ text, fields: {}, agent: null }),
    async settle() {
      const settled = await fetchPreview();
      if (!settled) return false;
      const { text, check } = settled;
      if (stored && latest() === stored) change({ text, fields: {}, agent: check.ok ? check.agent : null });
      return check.ok;
    },
    save,
    async saveCopy() {
      const mine = await fetchPreview();
      if (mine) moveTo(await call('agents.duplicate', { project, path, text: mine.text }));
    },
    discard() {
      setRefusal(null);
      setAgentDraft(path, null);
      if (!file) selectAgent(null);
    },
  };
}

function draftOf({ text, version, check }: AgentFile): AgentDraft {
  return { text, version, fields: {}, agent: check.ok ? check.agent : null };
}
