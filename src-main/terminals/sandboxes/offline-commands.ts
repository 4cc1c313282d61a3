/** These programs only look at or arrange files, and no argument can make them start another program. */
const OFFLINE =
  /^(cat|cd|cp|cut|diff|echo|grep|head|ls|mkdir|mv|printf|pwd|rm|stat|tail|test|touch|tree|true|uniq|wc|git (status|diff|log|show))(\s|$)/;
const MAY_HIDE_A_PROGRAM = /[`(]|\/dev\/(tcp|udp)/;

/**
 * Whether a command plainly needs no network. Connecting a run's network takes about 30 MB and 60 ms, so it is put off
 * until the first command that may need it. A separator inside quotes can only turn the answer to no.
 */
export function isPlainlyOffline(command: string): boolean {
  const parts = command.replaceAll(/\d?>&\d/g, '').split(/[;&|\n]/);
  return !MAY_HIDE_A_PROGRAM.test(command) && parts.every((part) => !part.trim() || OFFLINE.test(part.trim()));
}
