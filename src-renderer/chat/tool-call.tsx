import { Ban, CircleX, LoaderCircle } from 'lucide-react';
import type { ReactNode } from 'react';
import { previewOfEdits } from '../../src-shared/edits';
import { cutShortWord } from '../../src-shared/log/cut-short';
import { useTranscript } from '../conversation/conversation-store';
import { useLiveText } from '../conversation/live-store';
import { AttachedImages } from '../log/attached-images';
import { ToolOutput } from '../log/tool-output';
import { Fold } from '../ui/fold';
import { Output } from '../ui/output';
import { ChangePreview } from './change-preview';
import type { ToolItem } from './chat-items';

const VERBS = new Map([
  ['read_file', 'Read'],
  ['glob', 'Find'],
  ['grep', 'Search'],
  ['git_read', 'Git'],
  ['write_file', 'Write'],
  ['edit_file', 'Edit'],
  ['delete_file', 'Delete'],
  ['agent_tool', 'Use a tool'],
  ['terminal', 'Run'],
  ['web_fetch', 'Fetch'],
  ['web_search', 'Search the web'],
  ['skill', 'Use the skill'],
  ['subagent', 'Delegate'],
  ['subagent_control', 'Manage subagents'],
]);

export function ToolCall({ seq, tool }: { seq: number; tool: ToolItem }): ReactNode {
  const { name, subject, result } = tool;
  const exitCode = result?.detail?.kind === 'command' ? result.detail.exitCode : null;
  const cutShort = result && cutShortWord(result);
  const summary = (
    <>
      <span className="shrink-0">{VERBS.get(name) ?? name}</span>
      <span className="truncate font-mono text-xs">{subject}</span>
      {!result && <LoaderCircle role="img" aria-label="Running" className="motion-safe:animate-spin" />}
      {cutShort && (
        <span className="flex shrink-0 items-center gap-1 text-xs">
          <Ban className="size-3" />
          {cutShort}
        </span>
      )}
      {!cutShort && (exitCode || result?.isError) && (
        <span className="flex shrink-0 items-center gap-1 text-xs text-bad">
          <CircleX className="size-3" />
          {exitCode ? `exit ${exitCode}` : 'failed'}
        </span>
      )}
    </>
  );
  return (
    <>
      <Fold id={`chat-${seq}`} summary={summary}>
        <div className="flex flex-col gap-1.5 pb-2 pl-5">
          <Arguments seq={seq} tool={tool} />
          {result && <ToolOutput text={result.text} outputId={result.outputId} />}
          <AttachedImages attachments={result?.attachments} />
        </div>
      </Fold>
      {!result && name === 'terminal' && <LiveTerminal />}
    </>
  );
}

function Arguments({ seq, tool: { name, args, result } }: { seq: number; tool: ToolItem }): ReactNode {
  const text = (value: unknown): string => (typeof value === 'string' ? value : '');
  if (name === 'edit_file') {
    const listed: unknown[] = Array.isArray(args.edits) ? args.edits : [];
    const edits = listed.map((edit) => ({ replaceAll: args.replaceAll, ...(typeof edit === 'object' ? edit : {}) }));
    return <ChangePreview {...previewOfEdits(edits.length > 0 ? edits : [args])} isExcerpt />;
  }
  if (name === 'write_file') return <Written from={seq} to={result?.seq ?? Infinity} content={text(args.content)} />;
  return (
    <Output label="Arguments">{name === 'terminal' ? `$ ${text(args.command)}` : JSON.stringify(args, null, 2)}</Output>
  );
}

/** The log has a file's old text only if the user was asked, so any other write shows as the plain new text. */
function Written({ from, to, content }: { from: number; to: number; content: string }): ReactNode {
  const preview = useTranscript(({ previews }) => previews.find(({ seq }) => seq > from && seq < to)?.preview);
  return preview ? <ChangePreview {...preview} /> : <Output label="The new text">{content}</Output>;
}

function LiveTerminal(): ReactNode {
  const output = useLiveText(null, 'terminal');
  if (!output.trim()) return null;
  return (
    <div className="pb-2 pl-5">
      <Output label="Live output" follow>
        {output}
      </Output>
    </div>
  );
}
