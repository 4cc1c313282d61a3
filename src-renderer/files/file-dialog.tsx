import { Code, FileQuestion } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { FilePreview } from '../../src-shared/commands/files';
import { isMarkdown } from '../../src-shared/file-kinds';
import { isUnlanded } from '../../src-shared/log/runs';
import { ProblemNotice } from '../app/problem-notice';
import { useRequest } from '../app/use-request';
import { useTranscript } from '../conversation/conversation-store';
import { LinkBase } from '../markdown/link';
import { Markdown } from '../markdown/markdown';
import { Button } from '../ui/button';
import { CopyButton } from '../ui/copy-button';
import { formatBytes } from '../ui/format';
import { Modal } from '../ui/modal';
import { FileActions, type Outcome, OutcomeNotice } from './file-actions';
import { ImageView } from './image-view';
import type { Place } from './places';
import { closePreview } from './preview-store';
import { SourceView } from './source-view';

export function FileDialog({ conversationId, place }: { conversationId: string; place: Place }): ReactNode {
  const { value: file, problem } = useRequest('files.preview', { conversationId, path: place.path });
  if (!file && !problem) return null;
  const title = `${file?.path ?? place.path}${place.line === null ? '' : `:${place.line}`}`;
  return (
    <Modal title={title} onClose={closePreview} className={file && file.kind !== 'none' ? 'h-200 w-4xl' : 'w-lg'}>
      {problem && (
        <div className="p-5">
          <ProblemNotice problem={problem} />
        </div>
      )}
      {file && <Contents file={file} line={place.line} />}
    </Modal>
  );
}

function Contents({ file, line }: { file: FilePreview; line: number | null }): ReactNode {
  const { path } = file;
  const [source, setSource] = useState(line !== null);
  const [outcome, setOutcome] = useState<Outcome | null>(null);
  const unlanded = useTranscript(({ runs }) =>
    [...runs.values()].some((run) => isUnlanded(run) && run.change?.files.some((changed) => changed.path === path)),
  );
  const text = file.kind === 'text' ? file : null;
  const notes = [
    formatBytes(file.size),
    text?.cut && 'Only its start is shown',
    text &&
      !text.cut &&
      line !== null &&
      line > text.text.trimEnd().split('\n').length &&
      `It ends before line ${line}`,
    unlanded && 'Shown without the changes that have not landed',
  ];

  return (
    <>
      <View file={file} line={line} source={source} />
      <div className="shrink-0 border-t px-5 py-2.5">
        <div className="flex items-center gap-1.5">
          <p className="mr-auto text-xs text-muted">{notes.filter(Boolean).join(' · ')}</p>
          {text && !text.cut && <CopyButton text={text.text} label="Copy the text" />}
          {text && isMarkdown(path) && (
            <Button
              variant="quiet"
              icon={Code}
              aria-pressed={source}
              className="aria-pressed:bg-hover aria-pressed:text-ink"
              onClick={() => setSource(!source)}
            >
              Source
            </Button>
          )}
          <FileActions path={path} onOutcome={setOutcome} />
        </div>
        <OutcomeNotice outcome={outcome} onDismiss={() => setOutcome(null)} />
      </div>
    </>
  );
}

function View({ file, line, source }: { file: FilePreview; line: number | null; source: boolean }): ReactNode {
  if (file.kind === 'image') return <ImageView name={file.path} mimeType={file.mimeType} data={file.data} />;
  if (file.kind === 'none') {
    return (
      <p className="flex items-center justify-center gap-2 px-5 py-10 text-muted">
        <FileQuestion />
        {file.why}
      </p>
    );
  }
  if (source || !isMarkdown(file.path)) return <SourceView path={file.path} text={file.text} line={line} />;
  return (
    <div role="region" aria-label="Document" tabIndex={0} className="min-h-0 flex-1 overflow-y-auto">
      <div className="mx-auto max-w-3xl px-8 py-6 text-base">
        <LinkBase value={file.path.slice(0, file.path.lastIndexOf('/') + 1)}>
          <Markdown text={file.text} />
        </LinkBase>
      </div>
    </div>
  );
}
