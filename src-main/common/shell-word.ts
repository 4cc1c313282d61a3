/** Quotes any text without a NUL character as one word of a POSIX shell. */
export function shellWord(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** Quotes any text as one word of PowerShell, which takes the curly single quotes for quotes too. */
export function powerShellWord(text: string): string {
  return `'${text.replaceAll(/['\u2018-\u201b]/g, '$&$&')}'`;
}
