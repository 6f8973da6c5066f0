/**
 * Returns the object stored under `key`, merged over `defaults`. Returns `defaults` if storage is blocked or invalid.
 */
export function readStorage<T extends object>(storage: 'localStorage' | 'sessionStorage', key: string, defaults: T): T {
  try {
    return { ...defaults, ...JSON.parse(window[storage].getItem(key) ?? '{}') };
  } catch {
    return defaults;
  }
}

export function writeStorage(storage: 'localStorage' | 'sessionStorage', key: string, value: object): void {
  try {
    window[storage].setItem(key, JSON.stringify(value));
  } catch {
    // Storage is blocked or full, so the value is kept in memory only.
  }
}
