import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { _electron, type ElectronApplication, expect, type Locator, type Page } from '@playwright/test';
import { writeFileSync as writeFileAtomically } from 'atomically';
import type { Result } from '../../src-shared/ipc.ts';
import type { ModelServer, Script, ServerOptions } from '../model-server/server.ts';

export { expect };

const ROOT = resolve(import.meta.dirname, '../..');
const ENTRY = process.env.MUSTER_BUILD ? resolve(ROOT, process.env.MUSTER_BUILD, 'main/index.js') : ROOT;

/** Variables that the app must not inherit: real keys, and those that keep Electron from starting the built app. */
const WITHHELD = /(_API_KEY|_TOKEN|^ELECTRON_RUN_AS_NODE|^ELECTRON_RENDERER_URL)$/i;

// Every process of a test inherits this, so none finds the real user's agents, skills and instructions.
process.env.MUSTER_USER_HOME = join(ROOT, 'e2e', 'no-such-home');

type Settings = Record<string, unknown>;

export interface LaunchOptions {
  script?: Script;
  server?: ServerOptions;
  /** Overrides for the default settings, which point at the scripted server. A key set to undefined is left out. */
  settings?: Settings | ((given: { server: ModelServer; project: string }) => Settings);
  /** The project's files, by path. They go into the project's first commit. */
  files?: Record<string, string>;
  /** The files of the user's home folder, by path, such as `.claude/CLAUDE.md`. */
  userFiles?: Record<string, string>;
  /** When this is false, the app starts with no folder on its command line. */
  openProject?: boolean;
  /** Overrides for the app's environment. A variable set to undefined is left out. */
  env?: NodeJS.ProcessEnv;
  /** A home and a git project that the caller has made and will remove, in place of new ones. */
  existing?: { home: string; project: string };
}

function writeFile(path: string, content: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

/** The real app, in a home and a git project of its own, talking to a scripted model. */
export class App {
  electron!: ElectronApplication;
  /** The window's page. A restart replaces it, so do not keep a reference across one. */
  page!: Page;
  readonly home: string;
  project: string;
  /** Where the app looks for other products' folders. */
  readonly userHome: string;
  readonly pageErrors: string[] = [];
  private readonly folder = realpathSync(mkdtempSync(join(tmpdir(), 'muster-e2e-')));
  private running = false;
  /** Resolves once Chromium's helpers, which outlive the main process and write to the profile, have ended too. */
  private gone: Promise<unknown> = Promise.resolve();

  constructor(
    public server: ModelServer,
    private readonly options: LaunchOptions,
  ) {
    const { files, userFiles = {}, settings, existing } = options;
    this.home = existing?.home ?? join(this.folder, 'home');
    this.project = existing?.project ?? join(this.folder, 'shop');
    this.userHome = options.env?.HOME ?? join(this.folder, 'user');
    for (const [path, content] of Object.entries(userFiles)) writeFile(join(this.userHome, path), content);
    if (!existing) this.createProject(files);
    this.writeSettings(settings);
  }

  /** Makes a new project, and replaces the settings and the model server. It does not open the project. */
  replaceProject(server: ModelServer, { files, settings }: LaunchOptions): void {
    this.server = server;
    this.project = join(mkdtempSync(join(this.folder, 'next-')), 'shop');
    this.createProject(files);
    this.writeSettings(settings);
  }

  private createProject(files: Record<string, string> = { 'README.md': '# Shop\n' }): void {
    mkdirSync(this.project);
    for (const [path, content] of Object.entries(files)) this.write(path, content);
    this.git('init', '--initial-branch=main');
    this.git('add', '--all');
    this.git('-c', 'maintenance.auto=false', 'commit', '--quiet', '--allow-empty', '--message=Start');
  }

  private writeSettings(settings: LaunchOptions['settings']): void {
    const { server, project } = this;
    const all = {
      providers: { local: { kind: 'openai-compatible', baseUrl: server.url } },
      model: 'local/scripted',
      ...(typeof settings === 'function' ? settings({ server, project }) : settings),
    };
    // A running app must never find the file half written.
    writeFileAtomically(join(this.home, 'settings.json'), JSON.stringify(all, null, 2), { fsync: false });
  }

  async start(): Promise<void> {
    const inherited = Object.entries(process.env).filter(([name]) => !WITHHELD.test(name));
    this.electron = await _electron.launch({
      args: [
        ENTRY,
        ...(this.options.openProject === false ? [] : [this.project]),
        '--disable-gpu',
        // Chromium refuses to run as root with its sandbox on.
        ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
      ],
      env: {
        ...(Object.fromEntries(inherited) as Record<string, string>),
        MUSTER_HOME: this.home,
        MUSTER_USER_HOME: this.userHome,
        // The app must not detect the model servers of whoever runs the tests.
        MUSTER_LOCAL_SERVERS: '',
        ...this.options.env,
      },
      // Playwright must not emulate a colour scheme, because the app sets its own theme.
      colorScheme: null,
    });
    this.running = true;
    this.electron.process().once('exit', () => (this.running = false));
    this.gone = once(this.electron.process(), 'close');
    this.electron.context().on('weberror', (error) => this.pageErrors.push(String(error.error().stack)));
    this.page = await this.electron.firstWindow();
    this.page.setDefaultTimeout(30_000);
    await this.page.getByRole('main').waitFor();
    // The engine loads after the first frame, and a call through the debugger can be lost meanwhile.
    await this.command('job.list');
  }

  /** Quits as the user would. */
  async quit(): Promise<void> {
    if (this.running) {
      // Playwright calls `app.quit` through the debugger, which can interrupt any code, Node's handling of timers
      // included. A user's quit comes from the event loop, so this one is put off until the loop gets to it.
      const deferring = this.electron.evaluate(({ app }) => {
        const quit = app.quit.bind(app);
        app.quit = () => void setImmediate(quit);
      });
      // An app that is already on its way out does not answer.
      await Promise.allSettled([deferring]);
      await this.electron.close();
    }
    await this.gone;
  }

  /** Ends the main process with no chance to tidy up, as a crash does. */
  async kill(): Promise<void> {
    process.kill(await this.electron.evaluate(() => process.pid), 'SIGKILL');
    await this.gone;
  }

  /** Quits if the app is running, and starts it on the same home. */
  async restart(): Promise<void> {
    await this.quit();
    await this.start();
  }

  get composer(): Locator {
    return this.page.getByRole('textbox', { name: 'Message', exact: true });
  }

  get chat(): Locator {
    return this.page.getByRole('region', { name: 'Chat', exact: true });
  }

  /** Finds a button by its whole name, so that "Stop" does not match "Stop subagent". */
  button(name: string, within: Locator | Page = this.page): Locator {
    return within.getByRole('button', { name, exact: true });
  }

  /** Finds a subagent's card by words of its task. The Subagents tab must be open. */
  card(task: string): Locator {
    return this.page.getByRole('article', { name: task });
  }

  async send(text: string): Promise<void> {
    await this.composer.fill(text);
    await this.composer.press('Enter');
  }

  /** Opens the side panel at a tab, and returns the tab's content. */
  async panel(tab: 'Subagents' | 'Changes' | 'Log'): Promise<Locator> {
    const toggle = this.button('Side panel');
    // The panel can open by itself between the check and the click, so this is retried.
    await expect(async () => {
      if ((await toggle.getAttribute('aria-pressed')) === 'false') await toggle.click();
      await this.page.getByRole('tab', { name: tab }).click({ timeout: 5000 });
    }).toPass({ timeout: 30_000 });
    return this.page.getByRole('tabpanel', { name: tab });
  }

  /** Opens Settings at a tab, and returns the tab's content. Press Escape to close Settings. */
  async settings(
    tab: 'General' | 'Models' | 'Integrations' | 'Instructions' | 'Machines' | 'Project' | 'Advanced',
  ): Promise<Locator> {
    await this.button('Settings').click();
    await this.page.getByRole('tab', { name: tab }).click();
    return this.page.getByRole('tabpanel', { name: tab });
  }

  /** Calls a command of `src-shared/ipc.ts`, as the page does. */
  command<Value>(name: string, request: object = {}): Promise<Result<Value>> {
    return this.page.evaluate(`muster.call(${JSON.stringify(name)}, ${JSON.stringify(request)})`);
  }

  /** Makes the system's folder dialog return this path from now on. With null, the dialog is cancelled. */
  async stubFolderDialog(path: string | null): Promise<void> {
    await this.electron.evaluate(({ dialog }, chosen) => {
      dialog.showOpenDialog = async () => ({ canceled: chosen === null, filePaths: chosen === null ? [] : [chosen] });
    }, path);
  }

  async resize(width: number, height: number): Promise<void> {
    await this.page.setViewportSize({ width, height });
  }

  /** Returns the text of a file in the project, or null if the file does not exist. */
  read(path: string): string | null {
    const file = join(this.project, path);
    return existsSync(file) ? readFileSync(file, 'utf8') : null;
  }

  write(path: string, content: string): void {
    writeFile(join(this.project, path), content);
  }

  savedSettings(): Settings {
    return JSON.parse(readFileSync(join(this.home, 'settings.json'), 'utf8'));
  }

  /** Returns `git status --short`, without letting git write to the index. */
  status(): string {
    return this.git('--no-optional-locks', 'status', '--short');
  }

  /** Runs git in the project, ignoring the machine's own git configuration. */
  git(...args: string[]): string {
    return execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
      cwd: this.project,
      encoding: 'utf8',
      env: { ...process.env, GIT_CONFIG_GLOBAL: join(this.folder, 'no-config'), GIT_CONFIG_NOSYSTEM: '1' },
    });
  }

  async dispose(): Promise<void> {
    try {
      await this.quit();
    } finally {
      await this.server.close();
      rmSync(this.folder, { recursive: true, force: true, maxRetries: 5 });
    }
  }
}
