/** The fields have the type `unknown`, because the window also shows calls that the tool refused. */
interface GivenEdit {
  oldText?: unknown;
  newText?: unknown;
  replaceAll?: unknown;
}

/** Returns the text that an `edit_file` call takes out and the text that it puts in, for the user to see. */
export function previewOfEdits(edits: readonly GivenEdit[]): { before: string; after: string } {
  const side = (key: 'oldText' | 'newText'): string =>
    edits
      .map((edit, index) => {
        const text = typeof edit[key] === 'string' ? edit[key] : '';
        const label = [edits.length > 1 && `edit ${index + 1}`, edit.replaceAll === true && 'every match'];
        return label.some(Boolean) ? `[${label.filter(Boolean).join(', ')}]\n${text}` : text;
      })
      .join('\n');
  return { before: side('oldText'), after: side('newText') };
}
