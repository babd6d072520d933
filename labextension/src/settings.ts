import type { ISettingRegistry } from '@jupyterlab/settingregistry';

export const PLUGIN_ID = 'jaxdoctor:plugin';

/** The user's settings, as schema/plugin.json declares them. */
export class Settings {
  readonly ready: Promise<Settings>;
  private stored: ISettingRegistry.ISettings | undefined;

  constructor(registry: ISettingRegistry | null) {
    this.ready = Promise.resolve(registry?.load(PLUGIN_ID)).then(stored => {
      this.stored = stored;
      return this;
    });
  }

  get watchesNewKernels(): boolean {
    return this.stored?.composite.watchNewKernels === true;
  }

  async setWatchesNewKernels(on: boolean): Promise<void> {
    await this.stored?.set('watchNewKernels', on);
  }
}
