/** Programs that only look at or arrange files, and that no argument can make start another. */
const OFFLINE =
  /^(cat|cd|cp|cut|diff|echo|grep|head|ls|mkdir|mv|printf|pwd|rm|stat|tail|test|touch|tree|true|uniq|wc|git (status|diff|log|show))(\s|$)/;
const MAY_HIDE_A_PROGRAM = /[`(]|\/dev\/(tcp|udp)/;

/**
 * Whether a command plainly needs no network. Connecting a run's network takes about 30 MB and 60 ms, so that waits for
 * the first command of which this cannot be said. A separator inside quotes only makes the answer more often no.
 */
export function isPlainlyOffline(command: string): boolean {
  const parts = command.replaceAll(/\d?>&\d/g, '').split(/[;&|\n]/);
  return !MAY_HIDE_A_PROGRAM.test(command) && parts.every((part) => !part.trim() || OFFLINE.test(part.trim()));
}
