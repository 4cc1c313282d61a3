import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { markdownLanguage } from '@codemirror/lang-markdown';
import { yamlFrontmatter } from '@codemirror/lang-yaml';
import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { Annotation, Compartment, type Extension } from '@codemirror/state';
import { Decoration, EditorView, keymap, lineNumbers } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { type ReactNode, useEffect, useEffectEvent, useRef } from 'react';

const fromOutside = Annotation.define<boolean>();
const faultMark = new Compartment();

const BASICS: Extension = [
  lineNumbers(),
  history(),
  keymap.of([...defaultKeymap, ...historyKeymap]),
  EditorView.lineWrapping,
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: [tags.propertyName, tags.link], color: 'var(--color-accent)' },
      { tag: [tags.comment, tags.meta, tags.processingInstruction], color: 'var(--color-muted)' },
      { tag: tags.monospace, color: 'var(--color-good)' },
      { tag: [tags.heading, tags.strong], fontWeight: '600' },
      { tag: tags.emphasis, fontStyle: 'italic' },
    ]),
  ),
  EditorView.theme({
    '&': { height: '100%', fontSize: 'var(--text-xs)' },
    '&.cm-focused': { outline: 'none' },
    '.cm-scroller': { fontFamily: 'var(--font-mono)', lineHeight: '1.7' },
    '.cm-content': { padding: '0.75rem 0', caretColor: 'var(--color-ink)' },
    '.cm-line': { padding: '0 1rem 0 0.5rem' },
    '.cm-gutters': { background: 'none', border: 'none', color: 'var(--color-muted)', paddingLeft: '0.5rem' },
  }),
];

interface Props {
  text: string;
  isToml: boolean;
  faultLine: number | null;
  onChange: (text: string) => void;
}

export function RawEditor({ text, isToml, faultLine, onChange }: Props): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const firstText = useEffectEvent(() => text);
  const report = useEffectEvent(onChange);

  useEffect(() => {
    const listener = EditorView.updateListener.of(({ docChanged, transactions, state }) => {
      if (docChanged && !transactions.some((each) => each.annotation(fromOutside))) report(state.doc.toString());
    });
    const label = EditorView.contentAttributes.of({
      'aria-label': `${isToml ? 'TOML' : 'Markdown'} of the agent`,
      tabindex: '0',
    });
    const extensions = [
      BASICS,
      label,
      isToml ? [] : yamlFrontmatter({ content: markdownLanguage }),
      faultMark.of([]),
      listener,
    ];
    const editor = new EditorView({ parent: box.current ?? undefined, doc: firstText(), extensions });
    view.current = editor;
    return () => editor.destroy();
  }, [isToml]);

  useEffect(() => {
    const doc = view.current?.state.doc;
    if (!doc || doc.toString() === text) return;
    view.current?.dispatch({ changes: { from: 0, to: doc.length, insert: text }, annotations: fromOutside.of(true) });
  }, [text]);

  useEffect(() => {
    view.current?.dispatch({ effects: faultMark.reconfigure(faultLine === null ? [] : markLine(faultLine)) });
  }, [faultLine]);

  return <div ref={box} className="min-h-0 flex-1" />;
}

function markLine(line: number): Extension {
  return EditorView.decorations.compute(['doc'], ({ doc }) =>
    Decoration.set(Decoration.line({ class: 'bg-bad-wash' }).range(doc.line(Math.min(line, doc.lines)).from)),
  );
}
