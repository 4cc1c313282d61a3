import { homedir } from 'node:os';
import { shellWord } from '../../../common/shell-word';

/**
 * Quotes an agent's setting for another machine's shell. A leading `~`, and this computer's home folder wherever it
 * appears, stand for the home folder there.
 */
export function atHome(setting: string): string {
  const home = RegExp.escape(homedir());
  const parts = setting.split(new RegExp(`^~(?=/|$)|(?<![\\w.-])${home}(?![\\w.-])`));
  return parts.map(shellWord).join('"$HOME"');
}
