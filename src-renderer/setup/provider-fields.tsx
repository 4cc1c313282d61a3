import type { ComponentProps, ReactNode } from 'react';
import type { ProviderInfo } from '../../src-shared/settings/models';
import type { ProviderForm } from '../../src-shared/settings/provider-form';
import { call } from '../app/bridge';
import { useSettings } from '../settings/settings-store';
import { Button } from '../ui/button';
import { Field, InputField } from '../ui/field';

interface FieldsProps {
  form: ProviderForm;
  provider: ProviderInfo | null;
  change: (edits: Partial<ProviderForm>) => void;
}

const SIGN_INS: Partial<Record<ProviderForm['kind'], [ProviderForm['signIn'], string][]>> = {
  'amazon-bedrock': [
    ['key', 'A Bedrock key'],
    ['access-keys', 'Access keys'],
    ['profile', 'An AWS profile'],
    ['computer', "This computer's credentials"],
  ],
  'google-vertex': [
    ['key', 'A Vertex AI key'],
    ['file', 'A service account'],
    ['computer', 'Application default credentials'],
  ],
};

export function TextField({ secret, ...input }: ComponentProps<typeof InputField> & { secret?: boolean }): ReactNode {
  return <InputField {...input} type={secret ? 'password' : 'text'} autoComplete="off" spellCheck={false} />;
}

/** The names of the form's fields that hold free text. */
type TextKey = { [Key in keyof ProviderForm]-?: string extends ProviderForm[Key] ? Key : never }[keyof ProviderForm];

/** Returns the props that make a text box edit one field of the form. */
export function bind({ form, change }: FieldsProps, key: TextKey): { value: string; onChange: (text: string) => void } {
  return { value: form[key] ?? '', onChange: (text) => change({ [key]: text }) };
}

export function AddressField({ form, provider, change }: FieldsProps): ReactNode {
  const example = form.kind === 'azure' ? 'https://my-resource.openai.azure.com' : 'http://127.0.0.1:8080/v1';
  return (
    <TextField
      label={form.kind === 'azure' ? "Endpoint, or the resource's name" : 'Server address'}
      placeholder={provider?.baseUrl || example}
      value={form.baseUrl}
      onChange={(baseUrl) => change({ baseUrl })}
    />
  );
}

export function ModelsField({ form, change }: FieldsProps): ReactNode {
  const isAzure = form.kind === 'azure';
  return (
    <TextField
      label={isAzure ? 'Deployments, as MODEL or MODEL=DEPLOYMENT' : 'Model ids, for any that it does not list'}
      placeholder={isAzure ? 'gpt-5.4, gpt-5.4-mini=my-mini' : 'first-model, second-model'}
      value={form.models}
      onChange={(models) => change({ models })}
    />
  );
}

function KeyField({ form, provider, change }: FieldsProps): ReactNode {
  const source = provider?.key ?? 'none';
  return (
    <TextField
      secret
      label={form.kind === 'openai-compatible' ? 'API key, if it needs one' : 'API key'}
      placeholder={source === 'none' ? '' : source === 'environment' ? `From ${provider?.keyVariable}` : 'Unchanged'}
      value={form.key}
      onChange={(key) => change({ key })}
    />
  );
}

function Credentials(props: FieldsProps): ReactNode {
  const { form, provider, change } = props;
  const savedKeyId = useSettings(({ file }) => provider && file?.settings.providers[provider.id]?.accessKeyId);

  async function chooseFile(): Promise<void> {
    const chosen = await call('providers.chooseFile', {});
    if (chosen.ok && chosen.value) change({ credentialsFile: chosen.value });
  }

  switch (form.signIn) {
    case 'key':
      return <KeyField {...props} />;
    case 'access-keys':
      return (
        <>
          <TextField label="Access key id" {...bind(props, 'accessKeyId')} />
          <TextField
            secret
            label="Secret access key"
            placeholder={savedKeyId && provider?.signIn ? 'Unchanged' : ''}
            {...bind(props, 'secretAccessKey')}
          />
        </>
      );
    case 'profile':
      return <TextField label="Profile" placeholder="default" {...bind(props, 'profile')} />;
    case 'file':
      return (
        <>
          <TextField label="Key file" {...bind(props, 'credentialsFile')} />
          <Button large onClick={chooseFile}>
            Choose…
          </Button>
        </>
      );
    case 'computer':
      return (
        <p className="text-xs text-muted">
          {form.kind === 'amazon-bedrock'
            ? "The AWS variables, the default profile, or else this machine's own role."
            : "GOOGLE_APPLICATION_CREDENTIALS, the sign-in from “gcloud auth application-default login”, or else this machine's own account."}
        </p>
      );
  }
}

/** Shows the fields that a provider needs: its address or its cloud region, and its credentials. */
export function MainFields({ choice, ...props }: FieldsProps & { choice: ReactNode }): ReactNode {
  const { form, change } = props;
  const signIns = SIGN_INS[form.kind];
  return (
    <>
      <div className="flex gap-3">
        {choice}
        {signIns ? (
          <Field label="Sign in with">
            <select
              value={form.signIn}
              onChange={({ target }) => change({ signIn: signIns[target.selectedIndex]?.[0] })}
              className="field"
            >
              {signIns.map(([value, name]) => (
                <option key={value} value={value}>
                  {name}
                </option>
              ))}
            </select>
          </Field>
        ) : (
          <KeyField {...props} />
        )}
      </div>
      {signIns && (
        <div className="flex items-end gap-3">
          <Credentials {...props} />
        </div>
      )}
      {(form.kind === 'openai-compatible' || form.kind === 'azure') && <AddressField {...props} />}
      {form.kind === 'azure' && <ModelsField {...props} />}
      {form.kind === 'amazon-bedrock' && (
        <TextField
          label="Region"
          placeholder="AWS_REGION, the profile's, or else us-east-1"
          {...bind(props, 'region')}
        />
      )}
      {form.kind === 'google-vertex' && (
        <div className="flex gap-3">
          <TextField label="Project id" placeholder="From the credentials" {...bind(props, 'project')} />
          <TextField label="Location" placeholder="global" {...bind(props, 'location')} />
        </div>
      )}
    </>
  );
}
