import { Component, createRef, type ReactNode } from 'react';

/**
 * One end of a selection. `chars` counts the text before it, and is null if it lies outside the element. Line breaks
 * are not counted, because the ones between elements come and go.
 */
interface End {
  node: Node;
  offset: number;
  chars: number | null;
}

type Snapshot = [anchor: End, focus: End] | null;

function endAt(root: Element, node: Node, offset: number): End {
  if (!root.contains(node)) return { node, offset, chars: null };
  const before = new Range();
  before.setStart(root, 0);
  before.setEnd(node, offset);
  return { node, offset, chars: before.toString().replaceAll('\n', '').length };
}

/** Finds an end again: in its own node if that has stayed in its place, and otherwise by counting the text. */
function placeOf(root: Element, { node, offset, chars }: End): [Node, number] {
  const size = node instanceof Text ? node.length : node.childNodes.length;
  if (chars === null || (root.contains(node) && offset <= size && endAt(root, node, offset).chars === chars))
    return [node, Math.min(offset, size)];
  const texts = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  let left = chars;
  for (let text = texts.nextNode(); text instanceof Text; text = texts.nextNode()) {
    for (let at = 0; at < text.length; at++) {
      if (text.data[at] === '\n') continue;
      // Between two texts, an end that was at the start of its text belongs to the second.
      if (left === 0) return [text, at];
      if (--left === 0 && offset > 0) return [text, at + 1];
    }
  }
  return [root, root.childNodes.length];
}

/**
 * An element whose text stays selected while it grows. React replaces a text that has changed, and the browser then
 * drops the part of the selection that was in it. Only a class can look at the page just before React changes it.
 */
export class KeepSelection extends Component<{ className?: string; children: ReactNode }> {
  readonly #root = createRef<HTMLDivElement>();

  override getSnapshotBeforeUpdate(): Snapshot {
    const root = this.#root.current;
    const selection = getSelection();
    if (!root || !selection?.anchorNode || !selection.focusNode) return null;
    const anchor = endAt(root, selection.anchorNode, selection.anchorOffset);
    const focus = endAt(root, selection.focusNode, selection.focusOffset);
    return anchor.chars === null && focus.chars === null ? null : [anchor, focus];
  }

  override componentDidUpdate(_props: unknown, _state: unknown, ends: Snapshot): void {
    const root = this.#root.current;
    if (root && ends) getSelection()?.setBaseAndExtent(...placeOf(root, ends[0]), ...placeOf(root, ends[1]));
  }

  override render(): ReactNode {
    return (
      <div ref={this.#root} className={this.props.className}>
        {this.props.children}
      </div>
    );
  }
}
