import { findPlaces, readPlace } from '../files/places';

/** The fields of an HTML tree's node that this plugin uses. */
interface Node {
  type: string;
  tagName?: string;
  value?: string;
  properties?: Record<string, unknown>;
  children?: Node[];
}

export const PLACE_CLASS = 'place';

/** A rehype plugin that makes a link of each `path:line`, outside code blocks and other links. */
export function linkPlaces(): (tree: Node) => void {
  return visit;
}

function visit(parent: Node): void {
  if (parent.children && parent.tagName !== 'a' && parent.tagName !== 'pre')
    parent.children = parent.children.flatMap(linked);
}

function linked(node: Node): Node[] {
  if (node.type === 'text') return split(node.value ?? '');
  if (node.tagName === 'code') {
    const code = node.children?.[0]?.value ?? '';
    // A code span with a space is taken for a command, unless a slash comes before the first space.
    return [readPlace(code) && !/^[^/\\]*\s/.test(code) ? link(code, node) : node];
  }
  visit(node);
  return [node];
}

function split(value: string): Node[] {
  const text = (from: number, to?: number): Node => ({ type: 'text', value: value.slice(from, to) });
  const places = findPlaces(value);
  return [
    ...places.flatMap(({ start, end }, index) => [
      text(places[index - 1]?.end ?? 0, start),
      link(value.slice(start, end), text(start, end)),
    ]),
    text(places.at(-1)?.end ?? 0),
  ];
}

function link(place: string, child: Node): Node {
  const properties = { href: encodeURIComponent(place.toWellFormed()), className: [PLACE_CLASS] };
  return { type: 'element', tagName: 'a', properties, children: [child] };
}
