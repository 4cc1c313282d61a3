import { type ReactNode, useState } from 'react';
import { here } from '../app/app-store';
import { act } from '../app/bridge';
import { Button } from '../ui/button';
import { CopyButton } from '../ui/copy-button';
import { Output } from '../ui/output';

/** Laying out megabytes of text at once would freeze the window. */
const PAGE = 100_000;

/** Shows an output as the model got it. If the output was cut, a button fetches all of it. */
export function ToolOutput({ text, outputId }: { text: string; outputId: string | undefined }): ReactNode {
  const [whole, setWhole] = useState<string>();
  const [page, setPage] = useState(0);
  const shown = whole ?? text;
  const pages = Math.ceil(shown.length / PAGE);

  async function fetchWhole(id: string): Promise<void> {
    const fetched = await act('conversation.output', { ...here(), outputId: id });
    if (fetched.ok) setWhole(fetched.value);
  }

  return (
    <div className="flex flex-col gap-1.5">
      <Output key={page} label="Output">
        {shown.slice(page * PAGE, (page + 1) * PAGE)}
      </Output>
      {(outputId !== undefined || pages > 1) && (
        <div className="flex items-center gap-1.5 text-xs text-muted">
          {outputId !== undefined && whole === undefined && (
            <Button onClick={() => fetchWhole(outputId)}>Show the whole output</Button>
          )}
          {pages > 1 && (
            <>
              <Button disabled={page === 0} onClick={() => setPage(page - 1)}>
                Previous
              </Button>
              <Button disabled={page === pages - 1} onClick={() => setPage(page + 1)}>
                Next
              </Button>
              Part {page + 1} of {pages}
            </>
          )}
          <CopyButton text={shown} label="Copy output" />
        </div>
      )}
    </div>
  );
}
