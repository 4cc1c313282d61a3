import { Command } from 'cmdk';
import { Brain, Check, Image, type LucideIcon, Search } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useRequest } from '../../app/use-request';
import { formatCount } from '../../ui/format';
import { describePrice, searchModels, typedRefs } from './model-search';

/** A routing provider lists hundreds of models, and drawing them all makes typing lag. */
const MOST_SHOWN = 100;
const ROW = 'flex h-8 items-center gap-2 rounded-lg px-2 select-none aria-selected:bg-hover';

export function ModelList({ chosen, onPick }: { chosen: string | null; onPick: (ref: string) => void }): ReactNode {
  const models = useRequest('models.list', {});
  const providers = useRequest('providers.list', {});
  const [query, setQuery] = useState('');
  const [first] = useState(chosen);
  const found = searchModels(models.value ?? [], query, first);
  const typed = models.value ? typedRefs(query, providers.value ?? [], found) : [];
  const isEmpty = found.length + typed.length === 0;
  const whyNone = models.value?.length
    ? 'No model has those words.'
    : "No provider offers a model. Add a key, start your server, or type a model's id.";

  return (
    <Command label="Search models" shouldFilter={false}>
      <div className="flex items-center gap-2 border-b px-3">
        <Search className="text-muted" />
        <Command.Input
          autoFocus
          placeholder="Search models, or type an id"
          value={query}
          onValueChange={setQuery}
          className="h-10 flex-1 outline-none"
        />
        <span className="flex gap-1.5 text-xs text-muted">
          Context<span className="w-24 text-right">Per 1M in / out</span>
        </span>
      </div>
      <Command.List label="Models" className={isEmpty ? '' : 'max-h-[min(18rem,36vh)] overflow-y-auto p-1'}>
        {found.slice(0, MOST_SHOWN).map((model) => (
          <Command.Item key={model.ref} value={model.ref} onSelect={() => onPick(model.ref)} className={ROW}>
            <Check className={`text-accent ${model.ref === chosen ? '' : 'invisible'}`} />
            <span title={model.ref} className="truncate">
              {model.name}
            </span>
            <span className="shrink-0 text-xs text-muted">{model.ref.split('/')[0]}</span>
            <span className="ml-auto flex shrink-0 items-center gap-1.5 text-xs text-muted tabular-nums">
              {model.reasoning && <Ability icon={Brain} label="Can think" />}
              {model.images && <Ability icon={Image} label="Takes images" />}
              <span className="w-12 text-right">{!model.outside && formatCount(model.contextWindow)}</span>
              <span className="w-24 text-right">{describePrice(model)}</span>
            </span>
          </Command.Item>
        ))}
        {typed.map((ref) => (
          <Command.Item key={ref} value={ref} onSelect={() => onPick(ref)} className={ROW}>
            <Check className={`text-accent ${ref === chosen ? '' : 'invisible'}`} />
            <span className="truncate">Use {ref}</span>
            <span className="ml-auto shrink-0 text-xs text-muted">Not listed</span>
          </Command.Item>
        ))}
      </Command.List>
      {found.length > MOST_SHOWN && (
        <p className="px-3 py-1.5 text-xs text-muted">Search to see the other {found.length - MOST_SHOWN}.</p>
      )}
      {isEmpty && (
        <p role="status" className="px-4 py-6 text-center text-muted">
          {models.problem?.message ?? (models.value ? whyNone : 'Asking the providers…')}
        </p>
      )}
    </Command>
  );
}

function Ability({ icon: Icon, label }: { icon: LucideIcon; label: string }): ReactNode {
  return (
    <span title={label}>
      <Icon aria-label={label} className="size-3" />
    </span>
  );
}
