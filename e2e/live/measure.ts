import { ask, type Turn } from './ask.ts';
import { type Score, scoreOf } from './score.ts';
import type { Task } from './tasks.ts';

export async function measure(
  task: Task,
  { settings, delegation, limitMs }: { settings: object; delegation: boolean; limitMs: number },
): Promise<{ score: Score; turn: Turn }> {
  const ending =
    task.answer === undefined
      ? ''
      : '\n\nEnd your reply with a line of the form "ANSWER: …", with nothing on it but the answer.';
  const turn = await ask({
    prompt: task.prompt + ending,
    files: task.files,
    settings: { ...settings, delegation: { enabled: delegation } },
    mode: 'run-it-yourself',
    limitMs,
  });
  return { score: scoreOf(task, delegation, turn), turn };
}
