import type { Reply } from '../../../src-shared/log/messages';
import type { Run } from '../../../src-shared/log/runs';
import { oneLine } from '../../../src-shared/text';
import { Ending } from '../../loop/run';
import type { Journal } from '../conversation/journal';
import { checkOutput, HOW_TO_DECLINE, reasonForDeclining } from '../runs/structured-output';

const SCHEMA_CORRECTIONS = 2;

/** Returns a check that asks again for a summary that is empty or breaks its schema, and finally ends the run. */
export function summaryChecker(journal: Journal, run: Run): (reply: Reply) => void {
  let asked = 0;
  const ask = (chances: number, text: string, reason: string): void => {
    if (asked++ === chances) throw new Ending('failed', reason);
    journal.append({ type: 'message', runId: run.id, origin: 'app', text });
  };
  return ({ text }) => {
    const declined = run.outputSchema && reasonForDeclining(text);
    if (declined) throw declining(journal, run, declined);
    const checked = run.outputSchema && checkOutput(run.outputSchema, text);
    if (checked && 'fault' in checked) {
      ask(
        SCHEMA_CORRECTIONS,
        `Your answer does not satisfy the output schema: ${checked.fault}. Answer again, with the JSON alone. ${HOW_TO_DECLINE}`,
        `Its output did not satisfy the schema after ${SCHEMA_CORRECTIONS} corrections.`,
      );
    } else if (!text.trim()) {
      ask(1, 'Your reply was empty. Write your summary now.', 'It gave an empty summary, also when asked again.');
    }
  };
}

/** A sealed run's words may repeat the untrusted text that it read, so they go to the user and never to its parent. */
function declining(journal: Journal, run: Run, words: string): Ending {
  const reason = `It declined: ${oneLine(words, 1000)}`;
  if (!run.sealedFiles) return new Ending('failed', reason);
  journal.warn(run.id, reason);
  return new Ending('failed', 'It declined to answer. It is sealed, so only the user is shown why.');
}
