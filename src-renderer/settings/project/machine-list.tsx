import { ArrowDown, ArrowUp, Laptop, Plus, Server, TriangleAlert, X } from 'lucide-react';
import { type ReactNode, useLayoutEffect, useRef, useState } from 'react';
import { LOCAL } from '../../../src-shared/settings/machines';
import { definedMachine } from '../../../src-shared/settings/project-machines';
import type { Settings } from '../../../src-shared/settings/settings';
import { grouped } from '../../../src-shared/text';
import { Button, IconButton } from '../../ui/button';
import { describeMachine } from '../machines/machine-words';

interface Props {
  names: string[];
  settings: Settings;
  onChange: (names: string[]) => void;
}

/** A disabled button would lose the focus, so one that has nothing to do only looks disabled. */
const IDLE = 'aria-disabled:opacity-35 aria-disabled:hover:bg-transparent';

export function titleOf(name: string): string {
  return name === LOCAL ? 'This computer' : name;
}

/** Edits the ordered list of a project's machines. */
export function MachineList({ names, settings, onChange }: Props): ReactNode {
  const [news, setNews] = useState('');
  const list = useRef<HTMLOListElement>(null);
  const pressed = useRef<HTMLElement>(null);
  const offers = [LOCAL, ...Object.keys(settings.machines).toSorted()].filter((name) => !names.includes(name));
  const order = names.join(' ');
  // A button loses the focus when its row is moved or taken away.
  useLayoutEffect(() => {
    if (pressed.current) (pressed.current.isConnected ? pressed.current : list.current)?.focus();
    pressed.current = null;
  }, [order]);

  function change(button: HTMLElement, name: string, next: string[]): void {
    pressed.current = button;
    const place = next.includes(name) ? `number ${next.indexOf(name) + 1} of ${next.length}` : 'no longer used';
    setNews(`${titleOf(name)} is ${place}.`);
    onChange(next);
  }

  function row(name: string, at: number): ReactNode {
    const others = names.toSpliced(at, 1);
    const title = titleOf(name);
    const actions = [
      { icon: ArrowUp, label: `Move ${title} up`, next: at > 0 && others.toSpliced(at - 1, 0, name) },
      { icon: ArrowDown, label: `Move ${title} down`, next: at < others.length && others.toSpliced(at + 1, 0, name) },
      // With its last machine gone, a project goes back to this computer.
      { icon: X, label: `Stop using ${title}`, next: others.length > 0 ? others : name !== LOCAL && [LOCAL] },
    ];
    return (
      <li key={name} aria-label={title} className="flex items-center py-1.5 pr-1.5 pl-3">
        <span className="w-5 shrink-0 text-xs text-muted tabular-nums">{at + 1}</span>
        <Summary name={name} settings={settings} />
        {actions.map(({ next, ...button }) => (
          <IconButton
            key={button.label}
            {...button}
            aria-disabled={!next}
            className={IDLE}
            onClick={({ currentTarget }) => next && change(currentTarget, name, next)}
          />
        ))}
      </li>
    );
  }

  return (
    <div className="relative">
      <ol ref={list} tabIndex={-1} aria-label="Machines in order" className="mt-2 divide-y rounded-lg border">
        {names.map(row)}
      </ol>
      {offers.length > 0 && (
        <div className="mt-2 flex flex-wrap gap-1.5">
          {offers.map((name) => (
            <Button
              key={name}
              icon={Plus}
              onClick={({ currentTarget }) => change(currentTarget, name, [...names, name])}
            >
              Use {name === LOCAL ? 'this computer' : name}
            </Button>
          ))}
        </div>
      )}
      <p role="status" className="sr-only">
        {news}
      </p>
    </div>
  );
}

function Summary({ name, settings }: { name: string; settings: Settings }): ReactNode {
  const machine = definedMachine(settings, name);
  const [Icon, color, about] =
    name === LOCAL
      ? [Laptop, 'text-muted', `${grouped(settings.delegation.maxConcurrent)} at once`]
      : machine
        ? [Server, 'text-muted', `${grouped(machine.maxConcurrent)} at once · ${describeMachine(machine)}`]
        : [TriangleAlert, 'text-warn', 'Not defined. Add it under Machines, or stop using it.'];
  return (
    <>
      <Icon className={color} />
      <p title={about} className="mx-2 min-w-0 flex-1 truncate">
        <span className="mr-1 font-medium">{titleOf(name)}</span> <span className={`text-xs ${color}`}>{about}</span>
      </p>
    </>
  );
}
