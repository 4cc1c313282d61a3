import { Sparkles } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent, useState } from 'react';
import type { Description } from '../../src-shared/commands/pull-requests';
import type { Result } from '../../src-shared/ipc';
import type { Problem } from '../../src-shared/problem';
import { call } from '../app/bridge';
import { ProblemNotice } from '../app/problem-notice';
import { Button } from '../ui/button';
import { Field, InputField } from '../ui/field';
import { useWordings, type Wording } from './pull-request-store';
import { refreshWording } from './refresh-wording';

const BLANK: Wording = { title: '', body: '' };

interface Props {
  conversationId: string;
  remote: string;
  base: string;
  commit: string;
  /** Whether the text was drafted for another commit. */
  isOutdated: boolean;
  disabled: boolean;
}

/** Shows the title and the description, which the model drafts unless the user has text from before. */
export function WordingFields({ conversationId, remote, base, commit, isOutdated, disabled }: Props): ReactNode {
  const read = (): Wording => useWordings.getState()[conversationId] ?? BLANK;
  const change = (part: Partial<Wording>): void => useWordings.setState({ [conversationId]: { ...read(), ...part } });
  const { title, body } = useWordings((all) => all[conversationId]) ?? BLANK;
  const [drafting, setDrafting] = useState(isOutdated || (!title && !body));
  const [problem, setProblem] = useState<Problem>();

  const ask = useEffectEvent(async () => ({
    before: read(),
    result: await call('pullRequest.describe', { conversationId, remote, base }),
  }));
  const take = useEffectEvent((before: Wording, result: Result<Description>) => {
    setDrafting(false);
    setProblem(result.ok ? result.value.problem : result.problem);
    if (!result.ok) return;
    const drafted = { title: result.value.title, body: result.value.body, commit };
    if (isOutdated && before.drafted) return change({ ...refreshWording(read(), before.drafted, drafted), drafted });
    // What was typed meanwhile stays, and so does earlier text when the model wrote nothing in its place.
    if (result.value.problem && (before.title || before.body)) return;
    for (const key of ['title', 'body'] as const) if (read()[key] === before[key]) change({ [key]: drafted[key] });
    change({ drafted });
  });
  useEffect(() => {
    let wanted = drafting && !disabled;
    if (wanted) void ask().then(({ before, result }) => wanted && take(before, result));
    return () => void (wanted = false);
  }, [drafting, disabled]);

  const placeholder = drafting ? 'Drafting…' : undefined;
  return (
    <>
      <div className="flex items-end gap-2">
        <InputField
          label="Title"
          maxLength={256}
          value={title}
          onChange={(text) => change({ title: text })}
          {...{ placeholder, disabled }}
        />
        <Button large icon={Sparkles} busy={drafting} disabled={disabled} onClick={() => setDrafting(true)}>
          Draft again
        </Button>
      </div>
      <Field label="Description">
        <textarea
          rows={8}
          value={body}
          onChange={({ target }) => change({ body: target.value })}
          className="field h-auto resize-none py-2"
          {...{ placeholder, disabled }}
        />
      </Field>
      {problem && (
        <ProblemNotice tone="warn" problem={{ ...problem, message: `The model drafted nothing. ${problem.message}` }} />
      )}
    </>
  );
}
