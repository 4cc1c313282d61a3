/** Letter case, spaces and punctuation make no difference to a name that people type. */
export function foldName(name: string): string {
  return name.toLowerCase().replaceAll(/[^\p{L}\p{N}]/gu, '');
}
