import { z } from 'zod';
import type { Printed, TerminalsView } from '../tryouts';
import { command, id, inConversation } from './command';

const ofTryout = inConversation.extend({ tryoutId: id });
/** `terminalId` is a tryout's id, or `FOLDER_TERMINAL`. */
const ofTerminal = inConversation.extend({ terminalId: id });
const length = z.int().min(1).max(1000);

export const tryoutCommands = {
  /** Opens these runs' work, merged on the folder as it is now, starts its shell, and returns its id. An open one is updated. */
  'tryout.open': command<string>()(inConversation.extend({ runIds: z.array(id).min(1) })),
  /** Brings the folder's present files and the runs' latest work into a tryout. */
  'tryout.update': command()(ofTryout),
  /** With `looks`, this first lets saved edits join their changes. */
  'tryout.list': command<TerminalsView>()(inConversation.extend({ looks: z.boolean().optional() })),
  /** Ends the wait of a run's edits: `keep` lets their lines replace the others, and `drop` takes them back. */
  'tryout.settle': command()(ofTryout.extend({ runId: id, how: z.enum(['keep', 'drop']) })),
  /** Deletes a tryout's folder. If files of the user's would go with it, this names them instead, unless `force` is set. */
  'tryout.close': command<{ unsaved: string[] }>()(ofTryout.extend({ force: z.boolean().optional() })),
  /** Opens one of the tryout's addresses in the browser, if the tryout still serves it. */
  'tryout.browse': command()(ofTryout.extend({ url: z.string() })),

  /** Starts the terminal's shell, unless it is running. */
  'terminal.start': command()(ofTerminal),
  /** Ends the shell and all that it started. */
  'terminal.stop': command()(ofTerminal),
  /** Waits a while for output after the position `after`. With null, it returns the whole screen at once. */
  'terminal.read': command<Printed>()(ofTerminal.extend({ after: z.int().min(0).nullable() })),
  'terminal.type': command()(ofTerminal.extend({ text: z.string() })),
  'terminal.resize': command()(ofTerminal.extend({ cols: length, rows: length })),
  /** Opens the terminal's folder in the user's editor. */
  'terminal.openEditor': command()(ofTerminal),
};
