import { type ReactNode, useState } from 'react';
import type { MachineForm } from '../../../src-shared/commands/machines';
import type { Settings } from '../../../src-shared/settings/settings';
import { call } from '../../app/bridge';
import { TextField } from '../../setup/provider-fields';
import { Field, LinesField } from '../../ui/field';
import { Form } from '../form';
import { TestButton, TestResult } from './machine-test';
import { RenameNotice } from './machine-uses';
import { useMachineTest } from './use-machine-test';

const POD_EXAMPLE = `resources:
  requests: { cpu: 2, memory: 4Gi }
nodeSelector:
  pool: builds`;

interface Props {
  saved: MachineForm;
  settings: Settings;
  onClose: () => void;
}

type Bind = (key: Exclude<keyof MachineForm, 'id' | 'kind'>) => { value: string; onChange: (text: string) => void };

/** The form for a machine. Its state holds only what was typed, and the other fields show the saved settings. */
export function MachineEditor({ saved, settings, onClose }: Props): ReactNode {
  const [edits, setEdits] = useState<Partial<MachineForm>>({});
  const form = { ...saved, ...edits };
  const { id, kind } = form;
  // The name and the number of places make no difference to a test.
  const test = useMachineTest(form, { ...form, name: '', maxConcurrent: '' });
  const bind: Bind = (key) => ({ value: form[key], onChange: (text) => setEdits({ ...edits, [key]: text }) });

  return (
    <Form
      label={id === null ? 'New machine' : `Edit ${id}`}
      action="Save"
      secret={false}
      submit={() => call('machines.save', form)}
      onDone={onClose}
      onCancel={onClose}
      buttons={<TestButton large test={test} />}
    >
      <div className="grid grid-cols-3 gap-3">
        <TextField label="Name" placeholder={kind === 'ssh' ? 'box' : 'cluster'} autoFocus {...bind('name')} />
        <Field label="Kind">
          <select
            className="field"
            value={kind}
            onChange={({ target }) => setEdits({ ...edits, kind: target.value as MachineForm['kind'] })}
          >
            <option value="ssh">SSH</option>
            <option value="kubernetes">Kubernetes</option>
          </select>
        </Field>
        <TextField
          label="Subagents at once"
          inputMode="numeric"
          placeholder={kind === 'ssh' ? '8' : '100'}
          {...bind('maxConcurrent')}
        />
      </div>
      {kind === 'ssh' ? <SshFields bind={bind} /> : <KubernetesFields bind={bind} />}
      {id !== null && form.name.trim() !== id && <RenameNotice name={id} settings={settings} />}
      <TestResult test={test} />
    </Form>
  );
}

function SshFields({ bind }: { bind: Bind }): ReactNode {
  return (
    <>
      <TextField label="Host" placeholder="A name from your ssh config, or me@box.example" {...bind('host')} />
      <LinesField label="Options for ssh, one on each line" placeholder="-p 2222" {...bind('args')} />
      <p className="text-xs text-muted">
        Muster runs your own ssh, with its config and keys, and cannot answer a prompt. Connect once in a terminal
        first, so that the host&apos;s key is known.
      </p>
    </>
  );
}

function KubernetesFields({ bind }: { bind: Bind }): ReactNode {
  return (
    <>
      <div className="grid grid-cols-3 gap-3">
        <TextField label="Context" placeholder="The current one" {...bind('context')} />
        <TextField label="Namespace" placeholder="default" {...bind('namespace')} />
        <TextField label="Image" placeholder="Such as node:22" {...bind('image')} />
      </div>
      <LinesField label="Pod template, as YAML or JSON" placeholder={POD_EXAMPLE} tall {...bind('pod')} />
      <p className="text-xs text-muted">
        Muster uses your kubeconfig, and makes a Job for each subagent. The image needs the project&apos;s tools. The
        template is optional, and sets resources, volumes and placement.
      </p>
    </>
  );
}
